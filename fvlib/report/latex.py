"""What every LaTeX table is made of: plain text, and columns that are shares of the line and so wrap."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"}
ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"$\dagger$"}
ESCAPES |= {"′": "$'$", "±": r"$\pm$", "°": r"$^\circ$", "−": "$-$", "×": r"$\times$"}
ESCAPES |= {"ρ": r"$\rho$", "σ": r"$\sigma$", "\xa0": "~"}
LONGEST_WORD = 18  # characters; a longer one is a name, and may break anywhere
JOINTS = re.compile(r"(?<=[_:/=])(?=[^\s±])|(?<=,)(?=\S)(?!\d{3})")


def one_line(text: str) -> str:
    return " ".join(text.split())


def words_of(text: str) -> list[str]:
    """A per cent sign stays with the word before it."""
    return one_line(text).replace(" %", "\xa0%").split(" ")


def unbroken_parts(word: str) -> list[str]:
    """A long name may break where its parts meet, but a number may not at its thousands."""
    parts: list[str] = []
    for part in JOINTS.split(word):
        is_long = max(map(len, part.split("-"))) > LONGEST_WORD
        parts += re.findall(".{1,6}", part) if is_long else [part]
    return parts


def as_latex(text: str) -> str:
    escapes = str.maketrans(ESCAPES)
    return " ".join(
        r"\allowbreak{}".join(part.translate(escapes) for part in unbroken_parts(word))
        for word in words_of(text)
    )


def tabular(shares: Iterable[float], lines: Iterable[str]) -> list[str]:
    """Each share of the line includes its column's padding."""
    columns = "".join(rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}" for share in shares)
    return [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *lines, r"\bottomrule", r"\end{tabular}"]


def row(first: str, others: Sequence[str]) -> str:
    right = [rf"\raggedleft {cell}" for cell in others]
    return " & ".join([rf"\raggedright {first}", *right]) + r" \tabularnewline"


def latex_file(lines: Sequence[str]) -> str:
    """Under a comment that says what it needs."""
    needs = [r"% Needs \usepackage{booktabs}."]
    printed = "".join(line for line in lines if not line.startswith("%"))
    if any(ord(letter) > 0xFF and _is_foreign(letter) for letter in printed):
        needs.append("% Its non-Latin characters need XeLaTeX or LuaLaTeX, and a font that has them.")
    return "\n".join([*needs, *lines, ""])


def _is_foreign(letter: str) -> bool:
    return not unicodedata.name(letter, "").startswith("LATIN") and letter not in "–—‘’“”…"
