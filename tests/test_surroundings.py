"""fvlib runs where its users are."""

import runpy
import subprocess
import sys
import warnings

import numba
import pytest
from matplotlib.figure import Figure

from fvlib.commands.outputs import save_plot

KERNEL = "from fvlib.compute.kernels import kernel\n\n@kernel()\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """A kernel as a new process would find it, with its disk cache beside its source."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "kernel.py").write_text(KERNEL)
    return lambda: runpy.run_path(tmp_path / "kernel.py", run_name="__main__")["double"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_numba_cache_is_mended(fresh_kernel, tmp_path, suffix):
    assert fresh_kernel()(2) == 4
    (damaged,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    damaged.write_bytes(damaged.read_bytes()[:40])
    assert fresh_kernel()(3) == 6
    assert (again := fresh_kernel())(4) == 8 and again.stats.cache_hits


def test_a_kernel_is_compiled_again_when_what_it_takes_from_another_file_has_changed(tmp_path):
    caller = KERNEL.replace("def double(x):\n    return 2 * x", "def more(x):\n    return double(x) + MORE")
    (tmp_path / "caller.py").write_text("from fvlib.called import MORE, double\n" + caller)
    program = "import fvlib; fvlib.__path__.append('.'); from caller import more; print(more(1))"
    for factor, more in ((2, 1), (30, 1), (30, 50)):
        (tmp_path / "called.py").write_text(f"MORE = {more}\n" + KERNEL.replace("2 *", f"{factor} *"))
        answer = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True).stdout
        assert int(answer) == factor + more


def test_kernels_run_where_no_folder_can_be_written(fresh_kernel, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert (double := fresh_kernel())(2) == 4 and double.stats.cache_path is None


def test_a_command_that_has_trained_ends_quietly():
    optimiser = "import torch; torch.optim.Adam([torch.zeros(1)])"
    program = f"{optimiser}; from fvlib.commands.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr == b""


@pytest.mark.parametrize("name", ["plot.png", "plot.pdf"])
def test_a_name_in_any_script_is_drawn_without_a_warning(name, tmp_path):
    (figure := Figure()).suptitle("手指 Zoë 🖐")
    with warnings.catch_warnings(action="error"):
        save_plot(figure, tmp_path / name)
    assert "Zoë" in figure.get_suptitle()
