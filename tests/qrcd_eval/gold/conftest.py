import pytest

from qrcd_eval.quran.text import COLLECTION
from tests.support import data_file


@pytest.fixture
def quran():
    data_file(COLLECTION.name)
