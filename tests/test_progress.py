import sys

from fvlib.compute.progress import OWNER, pass_on, progress


def test_bars_that_run_at_once_share_one_line(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("first", 2) as first, progress("second, with a longer name", 2) as second:
        for bar in (first, second, first):
            bar.refresh()
    shown = capsys.readouterr().err
    assert "\n" not in shown and "\x1b" not in shown
    assert [len(line) for line in shown.split("\r") if line.strip()] == [79] * 3


def test_a_log_gets_whole_lines(capsys, monkeypatch):
    monkeypatch.setattr("fvlib.compute.progress.LOG_SECONDS", 0)
    with progress("work", 2) as bar:
        bar.update()
        bar.update()
    logged = capsys.readouterr().err
    assert "\r" not in logged and logged.endswith("\n")
    assert [line.split(" [")[0] for line in logged.splitlines()] == ["work: 0/2", "work: 1/2", "work: 2/2"]


def test_notebooks_that_run_at_once_name_their_bars_and_clear_each_others(capsys, monkeypatch):
    monkeypatch.setenv(OWNER, "[02]")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("work", 2) as bar:
        bar.refresh()
        pass_on("03_encoding\n")
    _, shown, cleared, line, *_ = capsys.readouterr().err.split("\r")
    assert shown.startswith("[02] work") and cleared == " " * len(shown) and line == "03_encoding\n"
