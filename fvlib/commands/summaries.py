"""Error rates as text, for `evaluate` and `metrics`."""

from collections.abc import Iterator, Sequence
from typing import Any

from tabulate import tabulate

from fvlib.commands.choice import pipeline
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
    first = results[0]
    heading = (
        "{database}, {fingers} fingers ({finger_count}, with {images} images), {protocol} protocol, "
        "{regions} regions"
    ).format(**first, regions="cropped" if first["cropped"] else first["roi"])
    rates = [
        {"method": r["method"]} | _rates(r) | {"failed": r["failed"], "pipeline": pipeline(r)}
        for r in results
    ]
    others = [{"method": r["method"]} | _others(r) for r in results]
    parts = [heading, _table(rates), _table(others)]
    if deployed := [{"method": r["method"]} | _deployed(r["deployed"]) for r in results if r["deployed"]]:
        parts += ["With the threshold fixed at the validation fingers' EER:", _table(deployed)]
    return "\n\n".join([*parts, "\n".join(_notes(results))])


def metrics_summary(result: Result) -> str:
    failures = f"\n{result['failed_scores']} scores are failures, and match nothing." * bool(
        result["failed_scores"]
    )
    tables = _table([_rates(result)]), _table([_others(result)])
    return "\n\n".join(["\n".join(result["notes"]), *tables, _resampling(result) + failures])


def _table(rows: Sequence[Result]) -> str:
    alignment = ["left" if heading in ("method", "pipeline") else "right" for heading in rows[0]]
    return tabulate(rows, "keys", disable_numparse=True, colalign=alignment)


def _percent(value: float | None) -> str:
    return "not measurable" if value is None else f"{value:.2f}"


def _rates(result: Result) -> Result:
    return {
        "EER %": _percent(result["eer_percent"]),
        "95% interval": "{eer_low_percent:.2f} to {eer_high_percent:.2f}".format(**result),
        "d′": f"{result['d_prime']:.2f}",
    } | {heading: result[key] for key, heading in COUNTS.items()}


def _others(result: Result) -> Result:
    return {MEASURES[name]: _percent(value) for name, value in listed_measures(result).items()}


def _deployed(found: Result) -> Result:
    rates = {"test FAR %": found["far_percent"], "test FRR %": found["frr_percent"]}
    return {"threshold": f"{found['threshold']:.6g}"} | {
        name: _percent(value) for name, value in rates.items()
    }


def _resampling(result: Result) -> str:
    if result["resampled"] == "scores":
        return "No fingers are named, so the interval takes the scores as independent, and is too narrow."
    return f"Intervals come from a bootstrap over {result['resampled']}."


def _notes(results: Sequence[Result]) -> Iterator[str]:
    for result in results[1:]:
        yield "{} minus {from}: {points:+.2f} points of EER ({low:+.2f} to {high:+.2f}), paired.".format(
            result["method"], **result["difference"]
        )
    yield _resampling(results[0])
    if any(result["method"] == "region-growth" for result in results):
        yield "region-growth is a reconstruction."
    if any(result.get("profile") == "quick" and result["method"] in LEARNED for result in results):
        yield "The quick profile trains only briefly; --profile paper trains in full."
