"""Input past a stated limit is refused before it costs much."""

import io
import struct
import tracemalloc
import zipfile
from collections import Counter

import pytest

from qrcd_eval import RunError, score, validate
from qrcd_eval.io import MAX_ANSWERS, MAX_JSON_VALUES
from tests.support import EXAMPLE, QADR, SAMPLE, ranked, write

METHODS = {"deflate": zipfile.ZIP_DEFLATED, "bzip2": zipfile.ZIP_BZIP2, "lzma": zipfile.ZIP_LZMA}


def zipped(content, method):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        archive.writestr("team_run1.json", content)
    return bytearray(data.getvalue())


def refusal_and_peak(run):
    tracemalloc.start()
    try:
        (finding,) = validate(run, SAMPLE).findings
        return finding, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_kind_of_zip_scores_as_its_run(tmp_path, method):
    run = write(tmp_path / "run.zip", bytes(zipped(EXAMPLE.read_bytes(), method)))
    assert score(run).totals == score(EXAMPLE).totals


@pytest.mark.parametrize("method", ["deflate", "bzip2"])
def test_a_zip_that_understates_its_size_is_not_unpacked(tmp_path, method):
    data = zipped(bytes(20 * 2**20), METHODS[method])
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 1000)
    finding, peak = refusal_and_peak(write(tmp_path / "run.zip", bytes(data)))
    assert (finding.code, "damaged" in finding.message) == ("unreadable", True)
    assert peak < 5 * 2**20


@pytest.mark.parametrize("value", ["{}", "[]", "0"])
def test_a_file_of_too_many_values_is_not_parsed(tmp_path, value):
    text = f'{{"{QADR}":[{f"{value}," * MAX_JSON_VALUES}0]}}'
    finding, peak = refusal_and_peak(write(tmp_path / "run.zip", bytes(zipped(text, zipfile.ZIP_DEFLATED))))
    assert (finding.code, f"{MAX_JSON_VALUES:,}" in finding.message) == ("too-large", True)
    assert peak < 4 * len(text)


@pytest.mark.parametrize("line", ["\n", "1\n", "1\r"])
def test_too_many_json_lines_are_not_parsed(tmp_path, line):
    (finding,) = validate(write(tmp_path / "run.json", "{}\n{}\n" + line * (MAX_ANSWERS + 1))).findings
    assert (finding.code, "500,000 lines" in finding.message) == ("too-large", True)


def test_too_many_answers_are_refused_in_one_finding():
    with pytest.raises(RunError, match="500,001 answers, more than the limit of 500,000") as refused:
        score({QADR: ranked("ليلة") * (MAX_ANSWERS + 1)}, SAMPLE)
    assert [finding.code for finding in refused.value.findings] == ["too-large"]


def test_a_flood_of_one_finding_is_counted_and_hides_no_other(monkeypatch):
    monkeypatch.setattr("qrcd_eval.findings.MAX_FINDINGS", 20)
    run = {QADR: [{"answer": "ليلة", "rank": rank} for rank in range(1, 31)], "17:1-1_9002": [7]}
    findings = validate(run, SAMPLE).findings
    counts = Counter(finding.code for finding in findings)
    assert (counts["bad-score"], counts["bad-answer"]) == (20, 1)
    assert [f.message for f in findings if f.code == "too-many-findings"] == [
        "Only 20 of the 30 findings of bad-score are listed."
    ]
