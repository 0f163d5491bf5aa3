"""One notebook through papermill, in a kernel of this environment."""

import asyncio
import logging
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Any

import papermill
from ipykernel.kernelspec import make_ipkernel_cmd
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from fvlib.compute.progress import pass_on
from fvlib.errors import InputError

# The libraries' objects last until the end, so searching them for garbage only costs time.
FEWER_COLLECTIONS = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze); del atexit, gc"
KERNEL_OPTIONS = ["--log-level=CRITICAL", f"--IPKernelApp.exec_lines={FEWER_COLLECTIONS}"]
POLL_SECONDS = 0.5


def execute(
    notebook: Path,
    executed: Path,
    parameters: dict[str, Any],
    environment: dict[str, str] | None = None,
    abandoned: Event | None = None,
) -> None:
    """Write a copy of the notebook with these parameters. Given its kernel's `environment`, also run it.

    Another thread can stop it by setting `abandoned`.
    """
    stop, in_a_cell = abandoned or Event(), Event()

    class OwnKernel(AsyncKernelManager):
        """This interpreter, whichever `python3` kernel another environment has registered."""

        watcher: asyncio.Task[None] | None = None

        @property
        def kernel_spec(self) -> KernelSpec:
            # Jupyter reads a $ in these as the start of a variable.
            escaped = {name: value.replace("$", "$$") for name, value in (environment or {}).items()}
            return KernelSpec(argv=make_ipkernel_cmd(extra_arguments=KERNEL_OPTIONS), env=escaped)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options)
            self.watcher = asyncio.create_task(self.stop_when_abandoned())

        async def stop_when_abandoned(self) -> None:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                if stop.is_set() and in_a_cell.is_set():
                    await self.interrupt_kernel()  # unlike a kill, this removes half-written files

        async def cleanup_resources(self, restart: bool = False) -> None:  # type: ignore[override]
            if self.watcher:
                self.watcher.cancel()
            await super().cleanup_resources(restart)

    def before_cell(**_: object) -> None:
        if stop.is_set():
            raise CancelledError
        in_a_cell.set()

    def write(text: str) -> None:
        if not stop.is_set():  # after that, it only reports the interrupt
            pass_on(text)

    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        papermill.execute_notebook(
            # papermill reads braces in a path as fields to fill.
            *(str(path).replace("{", "{{").replace("}", "}}") for path in (notebook, executed)),
            parameters=parameters,
            prepare_only=environment is None,
            kernel_manager_class=OwnKernel,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=SimpleNamespace(write=write, flush=lambda: None),
            on_cell_execute=before_cell,
            on_cell_executed=lambda **_: in_a_cell.clear(),
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in ("InputError", "AcquisitionError", "OSError", "PermissionError"):
            raise InputError(f"{notebook.stem}: {error.evalue}") from None
        raise
