import shutil
from importlib.util import find_spec

import pytest

from tests.baselines.retriever.support import ESSAY, GLOSS, PASSAGES, verses_of
from tests.support import SAMPLE, data_file, unavailable


@pytest.fixture
def search():
    if not all(map(find_spec, ("scipy", "Stemmer"))):
        unavailable("needs the extra `search`")


@pytest.fixture(scope="session")
def cache_of_session(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def commentaries(qrcd, search, cache_of_session, monkeypatch):
    """The real books. Their index takes seconds to make, so few tests should use them."""
    from baselines.retriever.collection import BOOKS

    for source in BOOKS.values():
        data_file(source.name)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: cache_of_session)


@pytest.fixture
def examples(search):
    from baselines.retriever.signals import Example

    judged = [(pair.question, (pair.pq_id.partition("_")[0],)) for pair in SAMPLE]
    unanswerable = [(f"هل الحاسوب {n} أسرع من الهاتف؟", ()) for n in range(4)]
    return [Example(str(n), *each) for n, each in enumerate(judged + unanswerable)]


@pytest.fixture
def books(examples, tmp_path, monkeypatch):
    """The commands too get this small world: the sample's passages, and made-up commentaries on them."""
    verses = [verse for key in PASSAGES for verse in verses_of(key)]
    words = {"muyassar": "شرح", "jalalayn": "بيان", "wasit": "تفصيل", "saadi": "توضيح"}
    books = {book: dict.fromkeys(verses, word) for book, word in words.items()}
    books["muyassar"] |= GLOSS
    books["wasit"] |= ESSAY
    parts = {"train": examples[:-1], "dev": examples[-1:]}
    monkeypatch.setattr("baselines.retriever.collection.load_commentary", books.get)
    monkeypatch.setattr("baselines.retriever.retriever.load_passages", lambda: PASSAGES)
    monkeypatch.setattr("baselines.retriever.retriever.load_examples", parts.get)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    return books


@pytest.fixture
def models(search):
    from baselines.retriever.models import Models
    from baselines.training.job import Monitor

    return Models(Monitor(), device="cpu")


@pytest.fixture
def fast(books, models):
    from baselines.retriever.retriever import Retriever

    return Retriever("fast", models)


@pytest.fixture(scope="session")
def cross_encoder(tiny, tmp_path_factory):
    """With a stored head, so that each loading gives the same scores."""
    if not find_spec("sentence_transformers"):
        unavailable("needs the extra `retrieve`")
    import torch
    from transformers import AutoModelForSequenceClassification

    place = shutil.copytree(tiny["bert"], tmp_path_factory.mktemp("cross") / "encoder")
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_pretrained(tiny["bert"], num_labels=1).save_pretrained(place)
    return place


@pytest.fixture
def neural(cross_encoder, books, monkeypatch):
    monkeypatch.setattr("baselines.retriever.models.RERANKER", str(cross_encoder))
    return cross_encoder
