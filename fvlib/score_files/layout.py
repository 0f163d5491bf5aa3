"""How a score file is laid out: its delimiter, its heading, and where its scores begin."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path
from typing import NoReturn

from fvlib.errors import InputError
from fvlib.files.text import SPREADSHEET_ERROR, Text, as_text, column_name
from fvlib.score_files.cells import PRINTED, is_number
from fvlib.score_files.table import Table, split_lines, trimmed

HEAD = 200  # lines that show the layout
SCORE_NAME = re.compile(r"(.+_)?(scores?|similarity|sim|distance|dist|llr|cosine|得分|分数|相似度)(_.+)?")
SIDES = (r"(genuine|mated|target|client)s?(_scores?)?", r"(impost[eo]r|non_?mated|non_?target)s?(_scores?)?")
ONE_LIST = re.compile(r"[\s,;\[\]()\"]+")


def read_table(path: Path, width: int = 0) -> Table:
    """`width` is the number of columns, if the user has said it."""
    if path.exists() and not (path.is_file() or path.is_fifo()):
        raise InputError(f"{path} is not a file of scores; name one")
    text = as_text(path.name, path.read_bytes())
    head = list(islice(text.lines(), HEAD))
    numbered = [line for line in head if re.search(r"\d|\b(nan|inf)\b", line, re.IGNORECASE)]
    if not numbered:
        _no_scores(text)
    is_list = len(numbered) == 1 or head[0].startswith("[")
    if is_list and width < 2:
        content = text.lines().read() if len(numbered) > 1 else numbered[0]
        if listed := _one_list(content):
            return Table(as_text(text.name, "\n".join(listed).encode()), " ", 1, [], 0)
    for (place, line), delimiter in product(enumerate(head), ",;\t "):
        names = [column_name(cell) for cell in line.strip("\n").split(delimiter)]
        if side_columns(names):
            return Table(text, delimiter, len(names), names, place + 1)

    typical = numbered[len(numbered) // 2 :]  # titles come first
    delimiter = _delimiter(typical, numbered[0]) or _comma_or_space(text, head, typical, width)
    rows = list(map(trimmed, split_lines(head, delimiter)))
    widths = Counter(len(trimmed(row)) for row in split_lines(typical, delimiter))
    seen, _ = widths.most_common(1)[0]
    first = next((i for i in range(len(rows)) if _holds_scores(rows, i, seen, text.name)), None)
    if first is None:
        _no_scores(text)
    headings = [n for n, row in enumerate(rows[:first]) if len(row) == seen > 1 and "score" in _names(row)]
    if headings and delimiter != " ":  # below it, a row of units may be skipped, but none with a number
        heading = _names(rows[headings[-1]])
        first = next((n for n in range(headings[-1], first) if any(map(is_number, rows[n]))), first)
    else:
        first = _before_titles(rows, first, seen, delimiter, text.name)
        heading = next((_names(row) for row in reversed(rows[:first]) if row), [])
    if len(heading) == seen - 1 and any(map(SCORE_NAME.fullmatch, heading)):
        heading = ["", *heading]  # R gives its row names no heading
    if len(heading) < seen or (len(heading) > seen and delimiter == " "):
        heading = []  # a title
    if seen == 1:
        _refuse_count(text, rows, first)
    return Table(text, delimiter, len(heading) or seen, heading, first)


def side_columns(heading: list[str]) -> list[int]:
    """The columns of the genuine and of the impostor scores, if they stand side by side."""
    found = []
    for side in SIDES:
        places = [place for place, name in enumerate(heading) if re.fullmatch(side, name)]
        if not places:
            return []
        found.append(places[0])
    named = [name for name in heading if name]
    return found if len(named) == 2 else []


def _refuse_count(text: Text, rows: list[list[str]], first: int) -> None:
    cell = rows[first][0]
    below = [row[0] for row in rows[first + 1 :] if row]
    if cell.isdecimal() and len(below) > 1 and not any(map(str.isdecimal, below)):
        lines = sum(bool(line.strip()) for line in islice(text.lines(), first + 1, None))
        if cell == str(lines):
            raise InputError(f"{text.name}, line {first + 1}: {cell} seems to count the scores; remove it")


def _no_scores(text: Text) -> NoReturn:
    raise InputError(f"{text.name} is empty, or has no score in its first {HEAD} lines; name a score file")


def _names(row: list[str]) -> list[str]:
    return list(map(column_name, row[1:] if row[0] == "#" else row))


def _one_list(line: str) -> list[str]:
    """The scores of a line or a list of nothing else. Between spaces, a comma may be decimal."""
    if line.count("[") > 1:  # a list of rows
        return []
    line = PRINTED.sub(r"\1", line)
    for cells in (re.split(r"[\s;\"]+", line), ONE_LIST.split(line)):
        cells = [cell.rstrip(",") for cell in cells if cell]
        if cells and all(map(is_number, cells)):
            return cells if len(cells) > 1 else []
    return []


def _delimiter(typical: list[str], first: str) -> str:
    """The delimiter, unless the only commas are between digits, and may be decimal marks."""
    unquoted = [re.sub(r'"[^"]*"', "0", line).rstrip(" ,\n") for line in typical]

    def most(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in unquoted) >= len(unquoted)

    if all("\t" in line.strip() for line in unquoted):
        return "\t"
    if most(lambda line: ";" in line):
        return ";"
    if most(lambda line: is_number(line.rpartition("|")[2]) and "|" in line):
        return "|"
    if most(lambda line: any("," in word and not _is_decimal(word) for word in line.split())):
        return ","
    if re.search(r";[-−]?\d+[.,]\d", first):
        return ";"
    return "" if any("," in line for line in unquoted) else " "


def _is_decimal(word: str) -> bool:
    return is_number(word) and bool(re.search(r"\d,\d", word))


def _comma_or_space(text: Text, head: list[str], typical: list[str], width: int) -> str:
    """Rows such as `1,87` are two columns, or a score with a decimal comma."""
    example = next(line.strip() for line in typical if "," in line.rstrip(" ,\n"))
    if width:
        return " " if len(example.split()) == width else ","
    only_words = [line for line in head if re.search(r"[^\W\d]", line) and not re.search(r"\d", line)]
    heading = only_words[-1].rstrip(" ,\n") if only_words else ""
    if re.search(r"(^|\S),\S", heading) or head[0].strip() == ",0":
        return ","
    last_word = heading.split()[-1] if heading else ""
    if SCORE_NAME.fullmatch(column_name(last_word)) or _shows_decimals(text):
        return " "
    raise InputError(
        f"{text.name}: the comma in {example!r} may be a decimal mark, or lie between two columns; add a "
        "heading, or name the columns, as in --columns score, --columns _,score or --columns score,label"
    )


def _shows_decimals(text: Text) -> bool:
    """Whether some row could not be two whole numbers, or every score is under 1."""
    under_one = True
    for line in text.lines():
        words = line.rstrip(" ,\n").split()
        word = words[-1] if words else ""
        if not is_number(word):
            continue
        if "," not in word or re.search(r",0\d|[-−]0,|\d[eE]", word):
            return True
        under_one &= word.startswith("0,")
    return under_one


def _holds_scores(rows: list[list[str]], place: int, width: int, file: str) -> bool:
    """Whether a row is no title, comment or heading. A damaged one counts, so that it is not skipped."""
    row = rows[place]
    below = [lower for lower in rows[place + 1 :] if len(lower) == width]
    if not row or (len(row) != width and row[0].startswith("#") and not SPREADSHEET_ERROR.match(row[0])):
        return False
    if not any(map(is_number, row)) and any(map(SCORE_NAME.fullmatch, _names(row))):
        return False
    if _is_pandas_heading(row, below, file):
        return False
    recurs = any(cell and cell == other for lower in below for cell, other in zip(row, lower, strict=False))
    damaged = any(map(SPREADSHEET_ERROR.fullmatch, row)) or (recurs and 2 * len(row) > width > 1)
    return damaged or (len(row) == width and any(map(is_number, row)))


def _before_titles(rows: list[list[str]], first: int, width: int, delimiter: str, file: str) -> int:
    """A first row that has more or fewer cells than the rest must not be skipped as a title."""
    has_whole_scores = any(row[-1].lstrip("-").isdecimal() for row in rows[first:] if row)
    for place in reversed(range(first)):
        row = rows[place]
        if not row or row[0].startswith("#"):
            continue
        if len(row) == width or not is_number(row[-1]) or (row[-1].isdecimal() and not has_whole_scores):
            break
        if len(row) < width or (width == 1 and delimiter == " "):
            raise InputError(
                f"{file}, line {place + 1}: {' '.join(row)!r} may be a title or hold a score; "
                "put # before a title, or give the row the columns of the others"
            )
        first = place
    return first


def _is_pandas_heading(row: list[str], below: list[list[str]], file: str) -> bool:
    """pandas heads nameless columns 0, 1, 2, and its index with nothing."""
    named = row[1:] if row[0] == "" else row
    if not below or named != list(map(str, range(len(named)))):
        return False
    if row[0] == "":
        return True
    columns = range(min(len(row), len(below[0])))
    if any(all("." in lower[column] for lower in below) for column in columns):
        raise InputError(
            f"{file} begins with {' '.join(row)!r}, which may be pandas' heading or a row of scores; "
            "remove it, or write that score with a decimal point"
        )
    return False
