"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import json
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from threading import Thread
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from PIL import Image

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
    requests, refusals, cuts, starts = [], [], [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def do_GET(self):
            starts.append(start := int(self.headers.get("Range", "").strip("bytes=-") or 0))
            if refusals:
                self.send_error(refusals.pop())
            elif start or cuts:
                (content,) = files.values()
                self.send_response(206 if start else 200)
                self.send_header("Content-Length", str(len(content) - start))
                self.end_headers()
                self.wfile.write(content[start : cuts.pop() if cuts else None])
            else:
                super().do_GET()

        def log_error(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        served, kept = (tmp_path / place / next(iter(files)) for place in ("served", "data/fvrt"))
        words = ["fetch", "fvrt", "--source", f"http://127.0.0.1:{server.server_port}/", "--json"]
        log = {"requests": requests, "refusals": refusals, "cuts": cuts, "starts": starts}
        yield SimpleNamespace(words=words, **log, served=served, kept=kept)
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


def look_alike(subjects, images=2):
    Image.new("L", (8, 6)).save(picture := io.BytesIO(), "bmp")
    with ZipFile(archive := io.BytesIO(), "w") as file:
        for form, subject, finger, image in product(
            ("Captured images", "ROIs"), range(subjects), ("L_Fore", "R_Ring"), range(images)
        ):
            file.writestr(
                f"MMCBNU_6000/{form}/{subject + 1:03}/{finger}/{image + 1:02}.bmp", picture.getvalue()
            )
    return archive.getvalue()


@pytest.fixture
def fetch_mmcbnu(mirror, command, monkeypatch):
    monkeypatch.setitem(OPEN_SETS, "mmcbnu", replace(OPEN_SETS["mmcbnu"], holds=(4, 2)))
    monkeypatch.setattr("fvlib.commands.fetch.CHUNK", 1000)
    return lambda: command("fetch", "mmcbnu", *mirror.words[2:])


@pytest.mark.parametrize("files", [{"MMCBNU_6000.zip": look_alike(2)}], ids=["whole"])
def test_an_archive_with_no_checksum_is_resumed_and_read_in_place(mirror, fetch_mmcbnu):
    mirror.cuts.append(1500)
    assert "Repeat the command" in fetch_mmcbnu()[2]
    with pytest.raises(fvlib.InputError, match="run fvlib fetch mmcbnu"):
        fvlib.load_dataset("mmcbnu")
    status, output, errors = fetch_mmcbnu()
    assert status == 0 and json.loads(output)["checked_by"] == "structure" and "Academic Free" in errors
    data = fvlib.load_dataset("mmcbnu")
    assert (data.name, len(data), data.cropped, data.samples[0].read().shape) == ("mmcbnu", 8, False, (6, 8))
    assert json.loads(fetch_mmcbnu()[1])["downloaded"] == 0 and mirror.starts == [0, 1000]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"MMCBNU_6000.zip": look_alike(1)}, "4 images of 2 fingers"),
        ({"MMCBNU_6000.zip": look_alike(2).replace(b"BM", b"XX", 1)}, "cannot read 01.bmp"),
        ({"MMCBNU_6000.zip": b"<html>Sign in</html>"}, "no zip archive"),
    ],
    ids=["short", "damaged", "page"],
)
def test_an_archive_of_another_structure_is_not_used(fetch_mmcbnu, message):
    status, output, errors = fetch_mmcbnu()
    assert (status, output) == (2, "") and message in errors.splitlines()[-1]
    with pytest.raises(fvlib.InputError, match="run fvlib fetch mmcbnu"):
        fvlib.load_dataset("mmcbnu")
