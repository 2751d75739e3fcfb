"""What the three command lines share: streams, arguments, tables and written files."""

import os
import subprocess
import sys

import pytest

from qrcd_eval.io import write_file
from qrcd_eval.report.tables import Table, as_columns
from tests.support import EXAMPLE, QADR, SAMPLE, baselines, cli, leaderboard, write


def test_redirected_output_is_utf8_whatever_the_locale():
    command = [sys.executable, "-m", "qrcd_eval", "explain", EXAMPLE, QADR]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert SAMPLE.pairs[QADR].question.encode() in done.stdout


@pytest.mark.parametrize(
    "program", [cli, baselines, leaderboard], ids=["qrcd-eval", "baselines", "leaderboard"]
)
def test_an_argument_that_the_locale_could_not_decode_is_refused(program):
    done = program("add", "--team", "فريق".encode("cp1256").decode("ascii", "surrogateescape"))
    assert (done.code, done.err.count("\n")) == (2, 1) and "PYTHONUTF8=1" in done.err


def test_a_file_with_such_a_name_is_still_read(tmp_path):
    assert "0.705" in cli("score", write(tmp_path / "caf\udce9.json", EXAMPLE.read_bytes())).out


def test_text_folds_to_fit_a_terminal_and_figures_never_do():
    table = Table({"run": "Run", "pRR": "pRR"}, [{"run": "a long name for a first run", "pRR": 0.5}])
    assert as_columns(table)[1] == ["a long name for a first run  0.500"]
    assert as_columns(table, 22) == (
        ["Run                pRR"],
        ["a long name for  0.500", "a first run"],
        22,
    )


def test_what_a_killed_process_left_is_removed_and_a_running_ones_is_not(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        pass
    write(tmp_path / f".run.json.{ended.pid}.partial", "cut off")
    running = write(tmp_path / f".run.json.{os.getppid()}.partial", "under way")
    write_file(tmp_path / "run.json", "whole")
    assert sorted(tmp_path.iterdir()) == [running, tmp_path / "run.json"]
