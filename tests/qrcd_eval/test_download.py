import hashlib

import pytest

from qrcd_eval import DataUnavailableError, QrcdError
from qrcd_eval.data import Source, fetch
from qrcd_eval.registry import SOURCES
from tests.support import cli, ranked, write

CONTENT = b"the data\n"


@pytest.fixture
def source(server, no_data):
    return Source("file.jsonl", hashlib.sha256(CONTENT).hexdigest(), (f"{server.url}/a", f"{server.url}/b"))


@pytest.mark.parametrize(
    ("first", "requests"),
    [
        ([CONTENT], "a"),
        ([503, "cut", CONTENT], "aaa"),
        ([404], "ab"),
        ([500, 500, 500], "aaab"),
        ([b"a login page"], "ab"),
    ],
)
def test_retries_then_the_second_address_and_only_once(server, source, first, requests):
    server.replies = {"/a": first, "/b": [CONTENT]}
    assert fetch(source).read_bytes() == fetch(source).read_bytes() == CONTENT
    assert "".join(server.requests).replace("/", "") == requests


def test_wrong_bytes_are_never_stored(server, source, no_data):
    server.replies = {"/a": [b"x"], "/b": [b"y"]}
    with pytest.raises(DataUnavailableError, match="wrong checksum"):
        fetch(source)
    assert not no_data.exists()


def test_a_silent_network_is_given_up_on(server, source, no_data, monkeypatch):
    monkeypatch.setattr("qrcd_eval.download.CONTACT_SECONDS", 0.2)
    server.replies = {"/a": ["hang"], "/b": ["hang"]}
    with pytest.raises(DataUnavailableError, match="no reply") as error:
        fetch(source)
    assert all(part in str(error.value) for part in (source.name, source.urls[0], str(no_data)))


def test_a_users_file_with_another_checksum_is_left_alone(server, source, no_data):
    mine = write(no_data / source.name, "mine")
    with pytest.raises(QrcdError, match="wrong checksum"):
        fetch(source)
    assert (mine.read_text(), server.requests) == ("mine", [])


def test_the_fetch_command(server, source, no_data, monkeypatch):
    monkeypatch.setitem(SOURCES, source.name, source)
    server.replies = {"/a": [CONTENT]}
    done = cli("data", "fetch", source.name)
    assert (done.code, done.out, done.err) == (0, f"{no_data / source.name}\n", "Downloaded file.jsonl.\n")


def test_without_network_two_runs_get_one_message(no_data, tmp_path):
    run = write(tmp_path / "run.json", {"9:60-61_316": ranked("x")})
    done = cli("score", run, run)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert all(part in done.err for part in ("qrcd_v1.1_dev.jsonl", "https://gitlab.com/", str(no_data)))


def test_a_folder_has_one_checksum_and_is_completed_after_a_kill(server, no_data):
    book = Source("book", hashlib.sha256(b"abc").hexdigest(), (f"{server.url}/p{{part}}.json",), parts=3)
    server.replies = {"/p1.json": [b"a"] * 3, "/p2.json": [b"b"] * 3, "/p3.json": [b"wrong", b"c", b"c"]}
    with pytest.raises(DataUnavailableError, match=r"wrong checksum.*a folder of 3 files"):
        fetch(book)
    assert not no_data.exists()
    (fetch(book) / "p3.json").unlink()
    assert [file.read_bytes() for file in sorted(fetch(book).iterdir())] == [b"a", b"b", b"c"]
    write(no_data / "book/p2.json", "mine")
    with pytest.raises(QrcdError, match="left as it is"):
        fetch(book)
