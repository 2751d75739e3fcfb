from importlib.util import find_spec

import pytest

from tests.baselines.retriever.support import GLOSS, PASSAGES, verses_of
from tests.support import SAMPLE, data_file, unavailable


@pytest.fixture
def search():
    if not all(map(find_spec, ("scipy", "sklearn", "Stemmer"))):
        unavailable("needs the extra `search`")


@pytest.fixture
def commentaries(qrcd, search):
    from baselines.retriever.commentary import COMMENTARIES

    for source in COMMENTARIES:
        data_file(source.name)


@pytest.fixture
def examples(search):
    from baselines.retriever.signals import Example

    judged = [(pair.question, (pair.pq_id.partition("_")[0],)) for pair in SAMPLE]
    unanswerable = [(f"هل الحاسوب {n} أسرع من الهاتف؟", ()) for n in range(4)]
    return [Example(str(n), *each) for n, each in enumerate(judged + unanswerable)]


@pytest.fixture
def signals(examples, tmp_path, monkeypatch):
    """The commands too get this small world: the sample's passages, and made-up commentaries on them."""
    from baselines.retriever.commentary import Commentaries
    from baselines.retriever.models import Models
    from baselines.retriever.signals import Signals
    from baselines.training.job import Monitor

    verses = [verse for key in PASSAGES for verse in verses_of(key)]
    books = Commentaries({verse: GLOSS.get(verse, "شرح") for verse in verses}, dict.fromkeys(verses, "بيان"))
    parts = {"train": examples[:-1], "dev": examples[-1:]}
    monkeypatch.setattr("baselines.retriever.signals.load_commentaries", lambda: books)
    monkeypatch.setattr("baselines.cli.retrieve.load_passages", lambda: PASSAGES)
    monkeypatch.setattr(
        "baselines.retriever.retriever.load_examples", lambda *names: [e for n in names for e in parts[n]]
    )
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    return Signals(PASSAGES, Models(None, Monitor(), "cpu"))


@pytest.fixture
def neural(tiny, signals, monkeypatch):
    if not find_spec("sentence_transformers"):
        unavailable("needs the extra `retrieve`")
    for name in "ENCODER", "RERANKER":
        monkeypatch.setattr(f"baselines.retriever.models.{name}", str(tiny["bert"]))
    return tiny["bert"]
