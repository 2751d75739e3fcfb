"""The stored index."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.baselines.retriever.support import GLOSS, NIGHT, PASSAGES


@pytest.fixture
def builds(books, monkeypatch):
    from baselines.retriever.collection import Collection

    made, build = [], Collection._build
    monkeypatch.setattr(Collection, "_build", lambda self: made.append(self) or build(self))
    return made


def best(passages=PASSAGES):
    from baselines.retriever.collection import Collection
    from baselines.training.job import Monitor

    collection = Collection(passages, Monitor())
    return collection.ids[collection.indexes["all-stems"].bm25([GLOSS[97, 3]]).argmax()]


def test_it_is_built_once_and_then_needs_no_book(builds, books):
    with ThreadPoolExecutor(3) as others:
        assert list(others.map(best, [PASSAGES] * 3)) == [NIGHT] * 3
    books.clear()
    assert (best(), len(builds)) == (NIGHT, 1)


def test_other_sources_or_another_version_get_another_index(builds, monkeypatch):
    from baselines.retriever.collection import BOOKS

    best()
    best(PASSAGES | {NIGHT: PASSAGES[NIGHT].replace("ألف", "مئة")})
    monkeypatch.setitem(BOOKS, "saadi", replace(BOOKS["saadi"], sha256="0"))
    best()
    monkeypatch.setattr("baselines.retriever.collection.INDEX_VERSION", 0)
    best()
    assert len(builds) == 4


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:9000], lambda data: data[:500] + b"????" + data[504:]]
)
def test_a_damaged_index_is_built_again(builds, tmp_path, damage):
    best()
    [stored] = tmp_path.glob("index-*.npz")
    stored.write_bytes(damage(stored.read_bytes()))
    assert (best(), best(), len(builds)) == (NIGHT, NIGHT, 2)


def test_an_interrupted_write_leaves_no_index(books, tmp_path, monkeypatch):
    def interrupted(stream, **arrays):
        stream.write(b"PK")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("numpy.savez", interrupted)
        best()
    assert (list(tmp_path.glob("*.npz*")), best()) == ([], NIGHT)
