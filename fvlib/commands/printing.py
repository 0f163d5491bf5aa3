"""A command's standard output, which holds its result alone."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any


def only_the_result_printed() -> redirect_stdout:
    """What a user's method prints must not mix with the result."""
    return redirect_stdout(sys.stderr)


def show(result: Any, summary: Callable[[Any], str], as_json: bool) -> None:
    print(json.dumps(result, indent=1) if as_json else summary(result))
