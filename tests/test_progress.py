from fvlib.progress import progress


def test_bars_that_run_at_once_share_one_line(capsys):
    with progress("first", 2) as first, progress("second, with a longer name", 2) as second:
        for bar in (first, second, first):
            bar.refresh()
    shown = capsys.readouterr().err
    assert "\n" not in shown and "\x1b" not in shown
    assert [len(line) for line in shown.split("\r") if line.strip()] == [79] * 3
