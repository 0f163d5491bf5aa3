"""The table, the single plots, several systems' score files, and exports."""

import json
import shutil
import subprocess
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import fvlib
from fvlib import stages
from fvlib.commands.export import MATRIX
from fvlib.data import synthetic_dataset
from fvlib.regions.roi import ROIS
from fvlib.settings import Settings

ODD = r"=50% of a_b & $x$ | <i>*#{~^\input{x}"


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    guess = fvlib.OwnMethod(lambda image, mask: rng.random(image.shape) < 0.5, name=ODD)
    datasets = [synthetic_dataset(6, 2), replace(synthetic_dataset(2, 1, seed=1), name="my_set")]
    return fvlib.evaluate(datasets, ["gabor:max_shift=8x24", "elastic-ridges", guess], protocol="cross-pairs")


def test_the_table_marks_the_best_and_what_is_significantly_worse(results, tmp_path):
    for suffix in ("tex", "md", "csv"):
        results.table(tmp_path / f"t.{suffix}")
    _, best, guess = results.rows[:3]
    assert (
        best["best"] and guess["behind_best"]["significant"] and not results[5]["behind_best"]["significant"]
    )
    latex, markdown = (tmp_path / "t.tex").read_text("utf-8"), (tmp_path / "t.md").read_text("utf-8")
    assert (
        rf"\textbf{{{best['eer_percent']:.2f}}}" in latex
        and rf"{guess['eer_percent']:.2f}$^\dagger$" in latex
    )
    assert "{eer_percent:.2f}† ({eer_low_percent:.2f} to {eer_high_percent:.2f})".format(**guess) in markdown
    body = "\n".join(line for line in latex.splitlines() if not line.startswith("%"))
    assert r"\input" not in body and r"=\allowbreak{}50\% of" in body and body.isascii()
    assert {line.replace(r"\|", "").count("|") for line in markdown.splitlines() if line[:1] == "|"} == {4}
    table = pd.read_csv(tmp_path / "t.csv")
    assert table["method"][2] == f"'{ODD}"
    assert list(table["eer_high_percent"]) == pytest.approx([row["eer_high_percent"] for row in results])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("databases", [1, 2, 4, 7])
def test_the_table_fits_an_articles_page(results, tmp_path, databases):
    rows = [row | {"database": f"my_set {n}"} for n in range(databases) for row in results.rows[:3]]
    fvlib.Results(rows).table(tmp_path / "t.tex")
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t.tex}\end{document}"
    (tmp_path / "page.tex").write_text(page)
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "page"], cwd=tmp_path)
    assert b"Overfull" not in log


@pytest.mark.parametrize("curve", ["det", "roc", "cmc", "histogram"])
def test_a_plot_alone_is_a_column_wide_with_no_title_or_type_3_font(results, tmp_path, curve):
    figure = results.plot(curve, tmp_path / "p.pdf", "synthetic")
    assert figure.get_figwidth() < 3.5 and not figure.get_suptitle()
    assert not any(axes.get_title() for axes in figure.axes)
    assert figure.legends[0].get_title().get_text() == "synthetic"
    assert b"/FontFile2" in (pdf := (tmp_path / "p.pdf").read_bytes()) and b"Type3" not in pdf


def test_metrics_compares_systems_as_evaluate_does(command, scanned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = "--method gabor --method wide-line --protocol open-set --scores s.csv --json"
    ours = json.loads(command("evaluate", scanned, *options.split())[1])
    words = "metrics s-gabor.csv s-wide-line.csv --table t.md --plot p.png --curve dir --curve det --json"
    theirs = json.loads(command(*words.split())[1])
    assert [each["method"] for each in theirs] == ["s-gabor", "s-wide-line"]
    for one, other in zip(ours, theirs, strict=True):
        assert (one["eer_percent"], one["best"]) == (pytest.approx(other["eer_percent"]), other["best"])
        assert one["dir_percent_at_fpir_percent"].keys() == other["dir_percent_at_fpir_percent"].keys()
    assert theirs[1]["difference"]["low"] == pytest.approx(ours[1]["difference"]["low"])
    assert "s-wide-line" in (tmp_path / "t.md").read_text("utf-8")
    assert command(*words.split())[0] == 0  # its own plots are replaced
    (tmp_path / "p-det.png").write_text("mine")
    assert (
        "would be replaced" in command(*words.split())[2] and (tmp_path / "p-det.png").read_text() == "mine"
    )


def test_two_trial_lists_are_two_systems(metrics):
    first, second = metrics(
        "a b 0.9 1\nc d 0.2 1\ne f 0.3 0\ng h 0.1 0\n", "score,label\n0.9,1\n0.8,1\n0.3,0\n0.1,0\n"
    )
    assert (first["eer_percent"], second["eer_percent"], second["best"]) == (50, 0, True)


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("options", [{}, {"unrolled": True}, {"cropped": True}], ids=str)
def test_the_transform_leads_to_the_pixels_that_a_region_shows(turns, options):
    image = np.rot90(synthetic_dataset(1, 1).samples[1].read(), turns)
    region = fvlib.extract_roi(image, roi="traced-plain", **options)
    transform = fvlib.region_transform(image, roi="traced-plain", **options)
    assert (transform.matrix is None) == ("unrolled" in options)
    smooth = ndimage.gaussian_filter(image / image.max(), 0.7)

    def error(shift):
        places = np.moveaxis(transform.coordinates + shift, -1, 0)
        return np.median(abs(ndimage.map_coordinates(smooth, places, order=1) - region.image)[region.mask])

    assert error(0) < min(map(error, [(1, 0), (-1, 0), (0, 1), (0, -1)]))
    back = transform.to_image(region.image)
    assert back.shape == image.shape and np.median(abs(back - smooth)[back > 0]) < 0.01


def test_a_transform_finds_the_outline_once(monkeypatch):
    recipe = replace(ROIS["traced"], outline=Mock(wraps=ROIS["traced"].outline))
    monkeypatch.setitem(ROIS, "traced", recipe)
    fvlib.region_transform(synthetic_dataset(1, 1).samples[0].read())
    assert recipe.outline.call_count == 1


def test_an_export_is_a_dataset_with_the_same_codes_and_stays_out_of_git(command, scanned, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    scans, out = shutil.copytree(scanned, tmp_path / "scans"), tmp_path / "out"
    (scans / "finger8/session2/2.png").write_bytes(b"")
    status, output, errors = command("export", scans, "--out", out, "--method", "gabor", "--json")
    assert status == 0 and (json.loads(output)["images"], json.loads(output)["failed"]) == (31, 1), errors
    assert b"out" not in subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path)
    row = pd.read_csv(out / "manifest.csv").iloc[3]
    region = fvlib.extract_roi(scans / row["#source"])
    assert np.allclose(fvlib.read_image(out / row["path"]), region.image, atol=1e-5)
    code, response = (fvlib.read_image(out / row[column]) for column in ("#code", "#map"))
    assert (
        np.array_equal(code, fvlib.segment(region, "gabor")) and response[code > 0].mean() > response.mean()
    )
    assert np.allclose(
        row[MATRIX].astype(float), fvlib.region_transform(scans / row["#source"]).matrix.ravel()
    )
    again = fvlib.load_dataset(out / "manifest.csv")
    assert (again.fingers, again.sessions) == (fvlib.load_dataset(scans).fingers, ["1", "2"])
    assert "not an empty folder" in command("export", scans, "--out", out)[2]
    assert "inside the dataset" in command("export", scans, "--out", scans / "out")[2]


def test_a_training_pictures_export_is_refused_as_the_picture_is(tmp_path):
    data = synthetic_dataset(4, 1)
    fvlib.export(data, tmp_path / "once")
    fvlib.export(tmp_path / "once/manifest.csv", tmp_path / "twice", roi="none")
    raw = stages.Study(data, Settings())
    for folder in ("once", "twice"):
        exported = stages.Study(fvlib.load_dataset(tmp_path / folder / "manifest.csv"), Settings(roi="none"))
        assert not exported.data.notes
        for trained, tested in ((raw, exported), (exported, raw)):
            seen = stages.provenance(trained)
            stages.refuse_seen(stages.regions(tested, "test"), seen)
            with pytest.raises(fvlib.InputError, match=r"^8 of the images"):
                stages.refuse_seen(stages.regions(tested), seen)


def test_an_export_keeps_to_its_folder_and_gives_unrolled_regions_their_coordinates(scanned, tmp_path):
    (tmp_path / "lists").mkdir()
    image = Image.open(scanned / "finger1/session1/1.png")
    for name in ("a.png", "a.bmp"):
        image.save(tmp_path / name)
    (tmp_path / "lists/m.csv").write_text("path,finger\n../a.png,1\n../a.bmp,2\n")
    fvlib.export(tmp_path / "lists/m.csv", tmp_path / "out", "elastic-ridges")
    assert sorted(path.name for path in (tmp_path / "out/regions").iterdir()) == ["a-2.png", "a.png"]
    expected = fvlib.region_transform(tmp_path / "a.png", (48, 112), unrolled=True).coordinates
    assert np.allclose(tifffile.imread(tmp_path / "out/coordinates/a.tif"), np.moveaxis(expected, -1, 0))


def test_a_table_never_replaces_the_manifest_in_a_datasets_folder(command, scanned, tmp_path):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    rows = [f"{path.relative_to(folder).as_posix()},{path.parents[1].name}" for path in folder.rglob("*.png")]
    (manifest := folder / "manifest.csv").write_text(text := "\n".join(["path,finger", *rows]))
    status, _, errors = command("evaluate", folder, "--table", manifest)
    assert status == 2 and "inputs" in errors and manifest.read_text() == text
