import pytest

from qrcd_eval.quran.text import Reference, load_quran


@pytest.fixture(autouse=True)
def _data(qrcd):
    pass


def text_of(passage):
    return load_quran().text(Reference.parse(passage), spaced=True)


def answers(*places):
    """Each place is a passage with a first and a last token."""
    return [
        {
            "passage": passage,
            "answer": " ".join(text_of(passage).split()[first : last + 1]),
            "rank": rank,
            "score": 1 / rank,
            "strt_token_indx": first,
            "end_token_indx": last,
        }
        for rank, (passage, first, last) in enumerate(places, 1)
    ]
