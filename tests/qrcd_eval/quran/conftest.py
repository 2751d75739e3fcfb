import pytest

from qrcd_eval.quran.text import load_quran


@pytest.fixture
def quran():
    return load_quran()
