from dataclasses import replace

import numpy as np
import pytest
from cells import plain
from hypothesis import given, strategies as st
from pytest import approx
from scipy.stats import spearmanr, ttest_1samp
from simulation import noise, simulate

import fvlib
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation import intervals
from fvlib.evaluation.intervals import (
    Interval,
    complement,
    difference,
    estimate_eer,
    estimate_mean,
    mean_estimate,
)
from fvlib.evaluation.protocols import dry_run
from fvlib.evaluation.scores import Scores
from fvlib.plots.forest import plot_forest
from fvlib.replication.verdicts import Claim, claim, rank_correlation
from fvlib.report.claims import CHANGES, every_verdict, main_verdicts


def experiment(gap, subjects=15, seed=0, shared=0.5):
    design = dry_run("cross-pairs", synthetic_dataset(subjects, 2).samples)
    genuine, impostor = noise(design, shared, np.random.default_rng(seed))
    return replace(design, genuine=genuine, impostor=impostor + gap)


@given(st.integers(0, 999))
def test_a_replicate_is_the_eer_of_the_scores_repeated_by_their_weights(seed):
    rng, design = np.random.default_rng(seed), dry_run("all-pairs", synthetic_dataset(3, 1).samples)
    values = [0, 1, 2, 3, 4, 5, np.inf]
    scores = replace(
        design,
        genuine=rng.choice(values, len(design.genuine)),
        impostor=rng.choice(values, len(design.impostor)) + 1,
    )
    copies = dict(zip(("001", "002", "003"), rng.integers(1, 4, 3), strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            intervals, "_weights", lambda name, replicates: np.full(replicates, copies[name], np.float32)
        )
        replicate = estimate_eer(scores).replicates[0]
    repeated = [
        np.repeat(
            kind, [np.prod([copies[s] for s in {design.samples[i].subject for i in pair}]) for pair in pairs]
        )
        for kind, pairs in ((scores.genuine, design.genuine_pairs), (scores.impostor, design.impostor_pairs))
    ]
    assert replicate == approx(fvlib.eer(*repeated))


@pytest.mark.parametrize("failed_share", [0, 0.1, 0.9])
def test_the_replicates_are_the_notebooks(failed_share):
    scores, rng = experiment(1.5, subjects=5), np.random.default_rng(0)
    genuine, impostor = (
        np.where(rng.random(len(kind)) < failed_share, np.inf, kind.round(1))  # rounded, so that some tie
        for kind in (scores.genuine, scores.impostor)
    )
    scores = replace(scores, genuine=genuine, impostor=impostor)
    assert estimate_eer(scores).replicates == approx(plain("11").bootstrap(scores), abs=1e-6)


def test_a_paired_interval_is_the_notebooks_and_wider_only_away_from_zero():
    worse, better = estimate_eer(experiment(1)), estimate_eer(experiment(3, seed=1))
    gap = difference(worse, better)
    reach = plain("11").half_width(worse.replicates - better.replicates, subjects=15)
    assert gap.low == approx(gap.value - reach) and gap.high > gap.value + reach


def test_intervals_cover_at_about_their_rate():
    single, paired = simulate(10, rate=0.1, shared=0.7, experiments=300, rivals={"worse": (1.5, 0.64)})
    assert 0.9 <= single < 1 and 0.9 <= paired["worse"].coverage < 1


def test_a_paired_interval_is_little_wider_than_it_must_be():
    _, paired = simulate(20, 0.03, 0.2, 300, rivals={"near copy": (1.1, 0.98), "worse": (2, 0.64)})
    assert all(outcome.coverage >= 0.9 and outcome.width <= 1.3 for outcome in paired.values())


@pytest.mark.parametrize("protocol", ["two-session", "cross-pairs"])
def test_the_smallest_effect_that_equal_methods_state_would_usually_show(protocol):
    def outcome(multiple):
        return simulate(10, 0.03, 0.7, 100, {"rival": (multiple, 0.64)}, protocol)[1]["rival"]

    assert 0.65 < outcome(1 + outcome(1).smallest_effect / 0.03).power < 0.97


def test_nearly_equal_scores_get_a_narrow_interval_however_unsure_each_rate_is():
    design, rng = dry_run("cross-pairs", synthetic_dataset(5, 10).samples), np.random.default_rng(0)
    genuine, impostor = noise(design, 0.7, rng)

    def disturbed():
        same, different = (kind + rng.normal(0, 0.005, len(kind)) for kind in (genuine, impostor))
        return estimate_eer(replace(design, genuine=same, impostor=different + 2.5))

    first, second = disturbed(), disturbed()
    gap = difference(first, second)
    assert first.high - first.low > 0.04 and gap.low < 0 < gap.high < gap.low + 0.01


def test_a_difference_turns_round_with_its_methods():
    a, b = estimate_eer(experiment(2)), estimate_eer(experiment(3, seed=1))
    there, back = difference(a, b), difference(b, a)
    assert (there.low, there.high) == approx((-back.high, -back.low))


def test_a_mean_over_images_gets_students_interval_over_subjects():
    samples, rng = synthetic_dataset(12, 2).samples, np.random.default_rng(0)
    values = rng.uniform(0.3, 0.7, (12, 1)) + rng.normal(0, 0.01, (12, 8))
    found, expected = (
        estimate_mean(values.ravel(), samples),
        ttest_1samp(values.mean(1), 0).confidence_interval(),
    )
    assert (found.low + found.high) / 2 == approx(values.mean())
    assert found.high - found.low == approx(expected.high - expected.low, rel=0.1)
    better = estimate_mean(values.ravel() + 0.01, samples)
    assert difference(complement(found), complement(better)).low == approx(0.01)


def test_scores_that_share_a_subject_count_for_less():
    scores = experiment(2, shared=0.9)
    grouped, independent = estimate_eer(scores), estimate_eer(Scores(scores.genuine, scores.impostor))
    assert grouped.value == independent.value
    assert grouped.high - grouped.low > 1.4 * (independent.high - independent.low)


def test_no_error_on_few_fingers_still_leaves_doubt():
    few, many = (estimate_eer(experiment(20, subjects)) for subjects in (3, 30))
    assert few.value == few.low == many.value == 0 and few.high > 0.2 > 0.05 > many.high > 0.01
    gap = difference(few, few)
    assert gap.low < 0 and gap.high > 3 * few.step  # three errors go unseen once in 20 times


def test_methods_that_agree_on_these_probes_may_yet_differ():
    estimate = estimate_eer(experiment(0, subjects=2))
    assert difference(estimate, estimate).high >= 1 / 8


def test_one_subject_says_nothing_of_others():
    estimate = estimate_eer(experiment(2, subjects=1))
    assert (estimate.low, estimate.high) == (0, 1)


def test_pairing_finds_a_gap_that_the_two_intervals_hide():
    worse, better = estimate_eer(experiment(1.5, 30)), estimate_eer(experiment(1.8, 30))
    assert better.high > worse.low and difference(worse, better).low > 0
    assert mean_estimate([worse, better]).value == approx((worse.value + better.value) / 2)


def test_verdicts_follow_the_interval():
    ours = {
        name: estimate_eer(experiment(gap, 30, seed))
        for name, gap, seed in [("a", 4, 0), ("b", 1, 1), ("c", 1, 2)]
    }
    cases = {("a", "bc"): "supported", ("b", "ac"): "contradicted", ("b", "c"): "inconclusive"}
    cases |= {
        ("ab", "c"): "supported",
        ("bc", "a"): "contradicted",
        ("a", "z"): "not assessed",
        ("", "a"): "not assessed",
    }
    for (favoured, rivals), verdict in cases.items():
        assert claim("", list(favoured), list(rivals), ours).verdict(rehearsal=True) == verdict
    learned = claim("", ["a"], ["b", "c"], ours, {"a": 1.0, "b": 5.0, "c": 3.5}, trained=True)
    assert (learned.verdict(rehearsal=True), learned.verdict(rehearsal=False)) == (
        "not assessed",
        "supported",
    )
    assert learned.published == 2.5
    assert learned.effect.value == approx(min(ours["b"].value, ours["c"].value) - ours["a"].value)


def test_a_verdict_that_changes_says_where():
    found = [
        Claim(
            "a", 1.0, Interval(-0.02, -0.03, -0.01), 0.0143, condition="as published", protocol="two-session"
        ),
        Claim("b", 1.0, Interval(0.02, 0.005, 0.03), 0.0143, condition="as published"),
        Claim("a", 1.0, Interval(-0.02, -0.03, -0.01), 0.0143, condition="plain regions"),
        Claim("a", 1.0, Interval(0, -0.01, 0.02), 0.0143, condition="equally tuned", protocol="cross-pairs"),
    ]
    rows, table = main_verdicts(found, rehearsal=False)
    assert [row["note"] for row in rows] == list(table["verdict"]) == ["contradicted", "supported"]
    assert list(table[CHANGES]) == ["inconclusive (equally tuned, cross-pairs)", ""]
    _, table = every_verdict(found, rehearsal=False)
    assert list(table["paper's effect in our interval"]) == ["no", "no", "yes", "yes"]
    assert table.loc["a [equally tuned, cross-pairs]", "smallest effect that would show"] == "1.43"


def test_the_forest_plot_shows_each_claim_as_first_tested_in_points():
    found = [
        Claim("a", 1.5, Interval(0.02, 0.01, 0.04)),
        Claim("b", 0.5, None),
        Claim("a", 1.5, Interval(-0.02, -0.03, -0.01), condition="plain regions"),
        Claim("c", None, Interval(0, -0.5, 0.25), trained=True),
    ]
    (axes,) = plot_forest(found, rehearsal=True).axes
    _, *marks = axes.lines  # after the line at zero
    assert [(line.get_marker(), line.get_xydata().tolist()) for line in marks] == [
        ("None", [[1, 0], [4, 0]]),
        ("o", [[2, 0]]),
        ("D", [[1.5, 0]]),
        ("D", [[0.5, 1]]),
        ("None", [[-50, 2], [25, 2]]),
        ("o", [[0, 2]]),
    ]
    claims, verdicts = (
        [text.get_text() for text in each.get_yticklabels()] for each in (axes, *axes.child_axes)
    )
    assert claims == ["a", "b", "c"] and verdicts == ["supported", "not assessed", "not assessed"]


def test_the_rank_correlation_is_spearmans():
    ours = {name: estimate_eer(experiment(gap)) for name, gap in zip("abcde", (1, 3, 2, 20, 21), strict=True)}
    paper = dict(zip("abcdez", (9, 8, 3, 1, 4, 0), strict=True))
    found = rank_correlation(ours, paper)
    assert found.value == approx(
        spearmanr([e.value for e in ours.values()], list(paper.values())[:5]).statistic
    )
    assert np.isnan(rank_correlation({name: ours[name] for name in "de"}, paper).value)
