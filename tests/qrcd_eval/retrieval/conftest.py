import pytest

from qrcd_eval import load_gold
from tests.support import write

A, B, C, D = "1:1-4", "1:5-6", "1:7-7", "2:1-2"
QRELS = f"1\t0\t{A}\t1\n1\t0\t{B}\t1\n2\t0\t{C}\t1\n3\t0\t-1\t1\n"
ROWS = [("1", A, 1, "0.9"), ("1", C, 2, "0.8"), ("1", B, 3, "0.7"), ("2", C, 1, "0.6"), ("3", "-1", 1, "0.5")]
MAP = ((1 + 2 / 3) / 2 + 1 + 1) / 3
"""Of ROWS against QRELS."""


def lines(rows=ROWS, layout="{0}\tQ0\t{1}\t{2}\t{3}\ttag\n"):
    return "".join(layout.format(*row) for row in rows)


@pytest.fixture
def qrels(tmp_path):
    return write(tmp_path / "qrels.gold", QRELS)


@pytest.fixture
def gold(qrels):
    return load_gold(qrels)


@pytest.fixture
def saved(tmp_path):
    return lambda content, name="team_run1.tsv": write(tmp_path / name, content)
