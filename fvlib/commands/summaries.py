"""Error rates as text, for `evaluate` and `metrics`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from tabulate import tabulate

from fvlib.evaluation.measures import MEASURES, listed_measures
from fvlib.methods.qin2019 import LEARNED

Result = dict[str, Any]
COUNTS = {
    "genuine": "genuine",
    "false_rejects": "rejected",
    "impostor": "impostor",
    "false_accepts": "accepted",
}


def evaluation_summary(results: Sequence[Result]) -> str:
    by_database = groupby(results, key=lambda result: result["database"])
    return "\n\n\n".join(_of_one_database(list(rows)) for _, rows in by_database)


def _of_one_database(results: Sequence[Result]) -> str:
    first = results[0]
    heading = "{database}, {fingers} fingers ({finger_count}, with {images} images), ".format(**first)
    heading += "a list of pairs" if first["protocol"] == "pairs" else f"{first['protocol']} protocol"
    heading += f", {first['folds']} folds" if first["folds"] else ""
    parts = [
        heading,
        _by_method(results, lambda r: _rates(r) | {"failed": r["failed"]}),
        _by_method(results, _others),
    ]
    if deployed := [result for result in results if result["deployed"]]:
        parts += ["With the threshold fixed at the validation fingers' EER:", _by_method(deployed, _deployed)]
    parts.append(_by_method(results, lambda result: {"pipeline": _pipeline(result)}))
    return "\n\n".join([*parts, "\n".join(_notes(results))])


def systems_summary(results: Sequence[Result]) -> str:
    """For `metrics`, on several files."""
    rates = _by_method(results, lambda result: _rates(result) | {"failures": result["failed_scores"]})
    read = dict.fromkeys(note for result in results for note in result["notes"])
    notes = [*_differences(results), *dict.fromkeys(map(_resampling, results))]
    return "\n\n".join(["\n".join(read), rates, _by_method(results, _others), "\n".join(notes)])


def metrics_summary(result: Result) -> str:
    failures = f"\n{result['failed_scores']} scores are failures, and match nothing." * bool(
        result["failed_scores"]
    )
    tables = _table([_rates(result)]), _table([_others(result)])
    return "\n\n".join(["\n".join(result["notes"]), *tables, _resampling(result) + failures])


def _by_method(results: Sequence[Result], cells: Callable[[Result], Result]) -> str:
    return _table([{"method": result["method"]} | cells(result) for result in results])


def _table(rows: Sequence[Result]) -> str:
    headings = dict.fromkeys(heading for row in rows for heading in row)
    alignment = ["left" if heading in ("method", "pipeline") else "right" for heading in headings]
    return tabulate(rows, "keys", disable_numparse=True, colalign=alignment)


def _pipeline(result: Result) -> str:
    trials = sum(each["trials"] for each in result.get("tuned", []))
    remarks = [f"trained on {result['trained_on']}"] * bool(result["trained_on"])
    remarks += [f"tuned in {trials} trials" if trials else "not tuned"] * ("tuned" in result)
    return "; ".join([result["pipeline"], *remarks])


def _percent(value: float | None) -> str:
    return "not measurable" if value is None else f"{value:.2f}"


def _rates(result: Result) -> Result:
    return {
        "EER %": _percent(result["eer_percent"]),
        "95% interval": "{eer_low_percent:.2f} to {eer_high_percent:.2f}".format(**result),
        "d′": f"{result['d_prime']:.2f}",
    } | {heading: result[key] for key, heading in COUNTS.items()}


def _others(result: Result) -> Result:
    cells = {MEASURES[name]: _percent(value) for name, value in listed_measures(result).items()}
    for fpir, rate in result.get("dir_percent_at_fpir_percent", {}).items():
        text = "{value:.2f} ({low:.2f} to {high:.2f})".format(**rate) if rate else _percent(None)
        cells[f"DIR % at FPIR {fpir}%"] = text
    return cells


def _deployed(result: Result) -> Result:
    found = result["deployed"]
    rates = {"test FAR %": found["far_percent"], "test FRR %": found["frr_percent"]}
    return {"threshold": f"{found['threshold']:.6g}"} | {
        name: _percent(value) for name, value in rates.items()
    }


def _resampling(result: Result) -> str:
    if result["resampled"] == "scores":
        return "No fingers are named, so the interval takes the scores as independent, and is too narrow."
    return f"Intervals come from a bootstrap over {result['resampled']}."


def _differences(results: Sequence[Result]) -> Iterator[str]:
    for result in results[1:]:
        yield "{} minus {from}: {points:+.2f} points of EER ({low:+.2f} to {high:+.2f}), paired.".format(
            result["method"], **result["difference"]
        )


def _notes(results: Sequence[Result]) -> Iterator[str]:
    yield from _differences(results)
    yield _resampling(results[0])
    if any("region-growth" in result["method"] for result in results):
        yield "region-growth is a reconstruction."
    if any(result.get("profile") == "quick" and result["method"].startswith(LEARNED) for result in results):
        yield "The quick profile trains only briefly; --profile paper trains in full."
