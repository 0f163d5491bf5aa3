"""The table for a paper: methods by databases, as LaTeX, Markdown or CSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from fvlib.compute.threads import spans
from fvlib.errors import InputError
from fvlib.files.storage import write_text
from fvlib.plots.names import method_label
from fvlib.report.latex import as_latex, latex_file, one_line, row, tabular
from fvlib.report.results import write_csv

Result = Mapping[str, Any]
SUFFIXES = (".tex", ".md", ".csv")
DATABASES_A_BLOCK = 4  # more would not fit an article's page
CSV_KEYS = (
    *("method", "database", "protocol", "fingers", "folds", "trained_on", "genuine", "impostor"),
    *("eer_percent", "eer_low_percent", "eer_high_percent", "best", "pipeline"),
)


def check_table(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write {path.name}; name a .tex, .md or .csv file")


def write_comparison(path: Path, results: Sequence[Result]) -> None:
    """`results` are those of `evaluate` or `metrics`, one for each method and database."""
    check_table(path)
    if path.suffix.lower() == ".csv":
        write_csv(path.resolve(), pd.DataFrame(map(_flat, results)).dropna(axis=1, how="all"))
    else:
        write_text(path.resolve(), latex(results) if path.suffix.lower() == ".tex" else markdown(results))


def latex(results: Sequence[Result]) -> str:
    """It needs booktabs alone. The columns are shares of the line, so long names and cells wrap."""
    methods, databases, cells = _arranged(results)
    blocks = [databases[block] for block in spans(len(databases), DATABASES_A_BLOCK)]
    width = max(map(len, blocks))
    share = min(0.29, 0.7 / width)
    body: list[str] = []
    for block in blocks:
        body += [r"\midrule"] * bool(body) + [row("Method", list(map(as_latex, block))), r"\midrule"]
        body += [
            row(as_latex(method_label(method)), [_latex_cell(cells[method, name]) for name in block])
            for method in methods
        ]
    pipelines = _pipelines(results).items()
    return latex_file(
        [
            *(f"% {one_line(method)}: {one_line(words)}" for method, words in pipelines if words),
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{as_latex(_caption(results))}}}\smallskip",
            *tabular([0.999 - width * share, *[share] * width], body),
            r"\end{table}",
        ]
    )


def markdown(results: Sequence[Result]) -> str:
    methods, databases, cells = _arranged(results)
    rows = [
        [_as_markdown(method_label(method)), *(_markdown_cell(cells[method, name]) for name in databases)]
        for method in methods
    ]
    headings, alignment = ["Method", *map(_as_markdown, databases)], ["left", *["right"] * len(databases)]
    table = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=alignment)
    pipelines = [
        f"- {_as_markdown(method_label(method))}: {_as_markdown(words)}\n"
        for method, words in _pipelines(results).items()
        if words
    ]
    return "\n".join(filter(None, [f"{_as_markdown(_caption(results))}\n", f"{table}\n", "".join(pipelines)]))


def _arranged(results: Sequence[Result]) -> tuple[list[str], list[str], dict[tuple[str, str], Result]]:
    """Score files name no database, so their one column is headed by the measure."""
    cells = {(each["method"], each.get("database", "EER %")): each for each in results}
    return list(dict.fromkeys(m for m, _ in cells)), list(dict.fromkeys(d for _, d in cells)), cells


def _pipelines(results: Sequence[Result]) -> dict[str, str]:
    """A method's pipeline may differ between databases, as when one is cropped already."""
    found: dict[str, dict[str, list[str]]] = {}
    for each in results:
        found.setdefault(each["method"], {}).setdefault(each.get("pipeline", ""), []).append(
            each.get("database", "")
        )
    return {
        method: "; ".join(
            f"on {', '.join(names)}: " * (len(kinds) > 1) + words for words, names in kinds.items()
        )
        for method, kinds in found.items()
    }


def _caption(results: Sequence[Result]) -> str:
    sentences = ["Equal error rates in percent, with 95% intervals in brackets."]
    if any(not each["best"] for each in results):
        sentences.append(
            "Bold: the lowest in its column. †: significantly higher than that "
            "(paired bootstrap, 5% level, Bonferroni correction)."
        )
    if any(each["resampled"] == "scores" for each in results):
        sentences.append("Scores that name no fingers are taken as independent, which narrows the intervals.")
    by_database = {each["database"]: each for each in results if "database" in each}
    sentences += [f"{name}: {', '.join(_conditions(each))}." for name, each in by_database.items()]
    for source in dict.fromkeys(filter(None, (each.get("trained_on") for each in results))):
        if names := {e["method"]: 0 for e in results if e.get("trained_on") == source != e["database"]}:
            sentences.append(f"Trained on {source}: {'; '.join(map(method_label, names))}.")
    if any(each.get("paper") == 2013 for each in results):
        older = dict.fromkeys(method_label(each["method"]) for each in results if each["paper"] == 2013)
        sentences.append(f"With the pipeline of Qin et al. 2013: {'; '.join(older)}.")
    return " ".join(sentences)


def _conditions(result: Result) -> Iterator[str]:
    part, count = result["fingers"], result["finger_count"]
    yield f"all {count} fingers" if part == "all" else f"{count} {part} fingers"
    if result["protocol"] != "pairs":
        yield f"{result['protocol']} protocol"
    if result.get("folds"):
        yield f"{result['folds']} folds"
    if result.get("tuned"):
        yield "tuned on validation fingers"
    if result.get("profile") == "quick" and result.get("trained_on"):
        yield "quick run"


def _is_behind(result: Result) -> bool:
    return bool(result["behind_best"] and result["behind_best"]["significant"])


def _numbers(result: Result) -> tuple[str, ...]:
    return tuple(f"{result[key]:.2f}" for key in ("eer_percent", "eer_low_percent", "eer_high_percent"))


def _latex_cell(result: Result) -> str:
    value, low, high = _numbers(result)
    value = rf"\textbf{{{value}}}" if result["best"] else value
    mark = r"$^\dagger$" if _is_behind(result) else r"\phantom{$^\dagger$}"
    return rf"\mbox{{{value}{mark}}} \makebox[5.1em][r]{{\scriptsize({low}--{high})}}"


def _markdown_cell(result: Result) -> str:
    value, low, high = _numbers(result)
    return f"{f'**{value}**' if result['best'] else value}{'†' * _is_behind(result)} ({low} to {high})"


def _flat(result: Result) -> dict[str, Any]:
    behind = {f"behind_best_{key}": value for key, value in (result["behind_best"] or {}).items()}
    return {key: result.get(key) for key in CSV_KEYS} | behind


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", one_line(text))
