"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

import fvlib
from fvlib.data.open_sets import OPEN_SETS, OpenSet


@pytest.mark.parametrize(("name", "count"), [("nupt", 400), ("fvrt", 960)])
def test_the_checksums_list_exactly_the_sets_samples(name, count, tmp_path, monkeypatch):
    monkeypatch.setenv("FVLIB_DATA", str(tmp_path))
    for path, checksum in OPEN_SETS[name].checksums().items():
        assert len(bytes.fromhex(checksum)) == 32
        (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name / path).touch()
    assert (len(fvlib.load_dataset(name)), fvlib.load_dataset(name).layout) == (count, name)


@pytest.fixture
def files():
    return {
        f"指静脉 样本/F0{finger}0{image}.bmp": bytes([finger, image]) for finger in (1, 2) for image in (1, 2)
    }


@pytest.fixture
def mirror(files, tmp_path, monkeypatch):
    for path, content in files.items():
        (tmp_path / "served" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "served" / path).write_bytes(content)
    monkeypatch.setattr(
        OpenSet, "checksums", lambda _: {p: hashlib.sha256(c).hexdigest() for p, c in files.items()}
    )
    monkeypatch.setenv("FVLIB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, refusals = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def do_GET(self):
            self.send_error(refusals.pop()) if refusals else super().do_GET()

        def log_error(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        served, kept = (tmp_path / place / next(iter(files)) for place in ("served", "data/fvrt"))
        words = ["fetch", "fvrt", "--source", f"http://127.0.0.1:{server.server_port}/", "--json"]
        yield SimpleNamespace(words=words, requests=requests, refusals=refusals, served=served, kept=kept)
        server.shutdown()


def test_a_rerun_fetches_only_what_is_damaged(mirror, command):
    status, output, errors = command(*mirror.words)
    assert status == 0 and json.loads(output)["downloaded"] == 4 and "research only" in errors
    assert fvlib.load_dataset("fvrt").fingers == ["01", "02"]
    mirror.kept.write_bytes(b"damaged")
    assert json.loads(command(*mirror.words)[1])["downloaded"] == 1
    assert len(mirror.requests) == 5 and mirror.kept.read_bytes() == bytes([1, 1])


@pytest.mark.parametrize(("content", "message"), [(b"other", "checksum differs"), (None, "404")])
def test_a_wrong_or_missing_file_is_not_kept_and_the_set_is_not_used(mirror, command, content, message):
    mirror.served.write_bytes(content) if content else mirror.served.unlink()
    status, output, errors = command(*mirror.words)
    assert (status, output) == (2, "") and message in errors.splitlines()[-1] and not mirror.kept.exists()
    with pytest.raises(fvlib.InputError, match="run fvlib fetch fvrt"):
        fvlib.load_dataset("fvrt")


def test_a_busy_server_is_asked_again_but_not_for_ever(mirror, command, monkeypatch):
    monkeypatch.setattr("fvlib.commands.fetch.CONNECTIONS", 1)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=(waits := []).append))
    mirror.refusals.extend([429, 503, 429])
    assert json.loads(command(*mirror.words)[1])["downloaded"] == 4
    assert 0 < waits[0] < waits[1]
    mirror.kept.unlink()
    mirror.refusals.extend([429] * 100)
    status, _, errors = command(*mirror.words)
    assert status == 2 and "429" in errors and mirror.refusals


def zipped(name, content):
    with ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr(name, content)
    return archive.getvalue()


@pytest.mark.parametrize("files", [{"CHASEDB1.zip": zipped("CHASEDB1/images/eye.jpg", b"eye")}], ids=["zip"])
def test_an_archive_is_unpacked_and_a_rerun_mends_what_it_held(mirror, command, tmp_path):
    words, unpacked = ["fetch", "chase", *mirror.words[2:-1]], tmp_path / "data/chase/CHASEDB1/images/eye.jpg"
    status, output, errors = command(*words)
    assert status == 0 and "Next: fvlib reproduce --dataset chase" in output and "CC BY 4.0" in errors
    unpacked.write_bytes(b"damaged")
    command(*words)
    assert len(mirror.requests) == 1 and unpacked.read_bytes() == b"eye"
