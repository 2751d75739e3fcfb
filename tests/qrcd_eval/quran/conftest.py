import pytest

from qrcd_eval.quran.text import shipped


@pytest.fixture
def quran():
    return shipped()
