"""The words that call a score genuine, an impostor's or a fake finger's."""

from fvlib.score_files.numbers import is_number, tidy
from fvlib.text import column_name

GENUINE, IMPOSTOR, ATTACK = 1, 0, -1


def _kinds(genuine: str, impostor: str) -> dict[str, int]:
    return dict.fromkeys(genuine.split(), GENUINE) | dict.fromkeys(impostor.split(), IMPOSTOR)


# These say nothing by themselves: the column could hold any other fact.
TRUTHS = _kinds("1 true yes y t wahr vrai verdadero 是", "0 -1 false no n f falsch faux falso 否")
WORDS = _kinds(
    "target tgt tar genuine gen g client mated match same positive pos intra",
    "nontarget non impostor imposter imp i nonmated nonmatch mismatch nomatch "
    "different diff negative neg inter",
) | dict.fromkeys(("spoof", "attack"), ATTACK)
LABELS = TRUTHS | WORDS


def label_word(cell: str) -> str:
    """The key in `LABELS` that a cell would have. `Non-target` is `nontarget`, and `1.000e+00` is `1`."""
    if is_number(cell):
        return f"{float(tidy(cell).replace(',', '.')):.12g}"
    return column_name(cell).replace("_", "")
