"""What each kind of run gets from `validate` and from `score`."""

import io
import json
import zipfile

import pytest

from qrcd_eval import RunError, score, validate
from tests.support import EXAMPLE, QADR, SAMPLE, cli, data_file, example, ranked, spaced, spans, write

TEXT = json.dumps(example(), ensure_ascii=False, indent=1)
CLEAN = score(EXAMPLE)["pRR"]
WITHOUT_QADR = CLEAN - 1 / 12
REFUSED = None


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def answering(*texts):
    return example() | {QADR: ranked(*texts)}


def with_field(key, *values):
    entries = [{k: v for k, v in entry.items() if k != key} for entry in example()[QADR]]
    return example() | {QADR: [e if v is ... else e | {key: v} for e, v in zip(entries, values, strict=True)]}


def mapped(change):
    return {pq_id: change(answers) for pq_id, answers in example().items()}


RECORDS = [{"pq_id": pq_id, "answers": answers} for pq_id, answers in example().items()]
OTHER_SHAPES = {
    "SQuAD": mapped(lambda answers: answers[0]["answer"]),
    "n-best": mapped(lambda answers: [{"text": a["answer"], "probability": a["score"]} for a in answers]),
    "lists of strings": mapped(lambda answers: [a["answer"] for a in answers]),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "list of records": RECORDS,
}
CAUSES = {
    "diacritics": "لَيْلَةِ الْقَدْرِ",
    "another form of alef": "انا انزلناه",
    "NFD": "ا\u0654نزلناه",
    "[UNK]": "ليلة [UNK]",
    "word pieces": "ليلة ال ##قدر",
    "Farasa's +": "ليل +ة ال+ قدر",
    "Latin-1": "ليلة القدر".encode().decode("latin-1"),
    "Windows-1256": "ليلة القدر".encode().decode("cp1256"),
    "invisible": "ليلة \u200fالقدر",
    "spacing": "ليلةالقدر",
    "none found": "شهر رمضان",
}
# name: content, code, severity, words of the message, pRR
CASES = {
    "BOM": (TEXT.encode("utf-8-sig"), "not-plain-utf8", "error", "BOM", CLEAN),
    "UTF-16": (TEXT.encode("utf-16"), "not-plain-utf8", "error", "UTF-16", CLEAN),
    "zip of none": (zipped(**{"a.txt": ""}), "zip-contents", "error", "a.txt", REFUSED),
    "zip of two": (
        zipped(**{"a.json": TEXT, "b.json": TEXT}),
        "zip-contents",
        "error",
        "a.json, b.json",
        REFUSED,
    ),
    "damaged zip": (zipped(**{"a.json": TEXT})[:50], "unreadable", "error", "damaged", REFUSED),
    "cp1256": (TEXT.encode("cp1256"), "not-utf8", "error", f"byte {TEXT.index('ل')}", REFUSED),
    "empty file": ("", "invalid-json", "error", "line 1, column 1: the file is empty", REFUSED),
    "cut off": (TEXT[:-30], "invalid-json", "error", "cut off", REFUSED),
    "no braces": (TEXT[1:-1], "invalid-json", "error", "outer braces", REFUSED),
    "comma": (TEXT[:-2] + ",}", "invalid-json", "error", "trailing comma", REFUSED),
    "quotes": (repr(example()), "invalid-json", "error", "column 2: Python's single quotes", REFUSED),
    "deep": ("[" * 200_000, "too-deep", "error", "limit", REFUSED),
    "endless number": ('{"a": ' + "1" * 5000 + "}", "invalid-json", "error", "digits", REFUSED),
    "fence": (f"```json\n{TEXT}\n```", "invalid-json", "error", "code fence", REFUSED),
    "comment": (f"// mine\n{TEXT}", "invalid-json", "error", "a comment", REFUSED),
    "attached +": (answering("ليلة ال+قدر"), "split-word", "warning", "--snap", CLEAN - 0.2 / 12),
    "attached ##": (answering("ليلة ال##قدر"), "split-word", "warning", "--snap", CLEAN - 0.2 / 12),
    "no pair": ({}, "not-a-run", "error", "no pair", REFUSED),
    "gold": (SAMPLE.path.read_bytes(), "gold-as-run", "error", "swapped", REFUSED),
    **{name: (run, "other-shape", "error", name, REFUSED) for name, run in OTHER_SHAPES.items()},
    "id twice": (f'{{"{QADR}": [],{TEXT[1:]}', "repeated-key", "error", QADR, REFUSED),
    "field twice": (
        TEXT.replace('"rank": 1', '"rank": 1, "rank": 1', 1),
        "repeated-key",
        "error",
        "rank",
        REFUSED,
    ),
    "no text": (with_field("answer", ..., "شهر"), "bad-answer", "error", "missing", REFUSED),
    "null text": (with_field("answer", None, "شهر"), "bad-answer", "error", "null", REFUSED),
    "ranks reversed": (with_field("rank", 2, 1), "rank-order", "error", "ambiguous", REFUSED),
    "string ranks reversed": (with_field("rank", "10", "9"), "rank-order", "error", "ambiguous", REFUSED),
    **{
        f"ranks {ranks}": (with_field("rank", *ranks), "bad-rank", "error", "1, 2, 3", CLEAN)
        for ranks in [(0, 1), (1, 3), (1, 1), ("1", "2"), (1.0, 2), (True, 2), (..., ...)]
    },
    "rising scores": (with_field("score", 0.1, 0.9), "rising-score", "error", "rise", CLEAN),
    **{
        f"score {value!r:.9}": (with_field("score", value, 0), "bad-score", "error", "finite", CLEAN)
        for value in [..., float("nan"), float("inf"), "0.9", True, 10**400]
    },
    "empty list": (answering(), "no-answers", "error", "scores 0", WITHOUT_QADR),
    "tied": (with_field("score", 1, 1), "tied-score", "warning", "ties", CLEAN),
    "six": (
        answering("إنا", "خير", "ألف", "شهر", "أمر", "ليلة"),
        "too-many-answers",
        "warning",
        "5",
        WITHOUT_QADR,
    ),
    "empty answer": (answering("", "ليلة القدر"), "empty-answer", "warning", "wastes", CLEAN - 1 / 24),
    "repeat": (answering("ليلة القدر", "ليلة القدر"), "repeated-answer", "warning", "wastes", CLEAN),
    "stop words": (answering("من في", "ليلة القدر"), "stop-words-only", "warning", "wastes", CLEAN - 1 / 24),
    **{
        cause: (answering(text), "not-in-passage", "warning", cause, WITHOUT_QADR)
        for cause, text in CAUSES.items()
    },
    **{
        f"mark {m}": (answering(f"ليلة {m}القدر"), "risky-mark", "warning", m, CLEAN) for m in "$&'*<>|}~#@:;"
    },
    "missing": (
        {k: v for k, v in example().items() if k != QADR},
        "missing-pair",
        "warning",
        "1 of",
        WITHOUT_QADR,
    ),
    "unknown id": (example() | {"1:1-7_1": ranked("الحمد")}, "unknown-id", "warning", "1:1-7_1", CLEAN),
}


@pytest.mark.parametrize(("content", "code", "severity", "words", "expected"), CASES.values(), ids=CASES)
def test_a_flawed_run(tmp_path, content, code, severity, words, expected):
    path = write(tmp_path / "team_run1.json", content)
    report = validate(path)
    assert {(finding.code, finding.severity) for finding in report.findings} == {(code, severity)}
    assert words in str(report.findings[0])
    assert (report.passes(), report.passes(strict=True)) == (severity == "warning", False)
    scored = cli("score", path, "--format", "json")
    assert f"[{code}]" in scored.err
    if expected is REFUSED:
        assert (scored.code, scored.out) == (1, "")
    else:
        assert (scored.code, scored.json[0]["pRR"]) == (0, pytest.approx(expected))


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n"),
        json.dumps(example(), indent="\t", sort_keys=True),
        mapped(lambda answers: [{"note": [1], **dict(reversed(a.items()))} for a in answers]),
        zipped(**{"out/team_run1.json": TEXT, "__MACOSX/out/._team_run1.json": "", "notes.txt": ""}),
        answering("ليلة القدر:"),
    ],
    ids=["CRLF", "escapes", "extra fields", "zip", "a colon after a word"],
)
def test_a_clean_run(tmp_path, content):
    path = write(tmp_path / "team_run1.json", content)
    assert cli("validate", "--strict", path).code == 0
    assert score(path)["pRR"] == CLEAN


@pytest.mark.parametrize(
    "name", ["run.json", "ab_run1.json", "team_r.json", "abcdefghij_r1.json", "فريق_r1.json"]
)
def test_a_wrong_name_is_a_warning_and_scores_silently(tmp_path, name):
    path = write(tmp_path / name, TEXT)
    assert [finding.code for finding in validate(path).findings] == ["file-name"]
    assert (cli("validate", path).code, cli("validate", "--strict", path).code) == (0, 1)
    assert cli("score", path, "--split", "sample").err == ""


def test_over_half_outside_their_passages_is_an_error_with_the_commonest_cause():
    run = mapped(lambda answers: ranked(answers[0]["answer"] + "\u064e"))
    (error,) = validate(run).errors
    assert (error.code, "diacritics" in error.message) == ("mostly-not-in-passage", True)
    assert error in score(run).findings
    assert validate(mapped(lambda answers: ranked(answers[0]["answer"], "حاسوب"))).passes()


def test_all_findings_come_in_one_pass_and_repeats_are_grouped(tmp_path):
    run = mapped(lambda answers: [answers[0] | {"score": "x"}]) | {QADR: [5], "1:1-1_1": []}
    path = write(tmp_path / "team_run1.json", run)
    shown = cli("validate", path).out
    assert "[bad-score] (11 times)" in shown and "and 8 more" in shown and "qrcd-eval fix" in shown
    (record,) = cli("validate", path, "--format", "json").json
    assert (record["valid"], record["errors"], record["warnings"]) == (False, 13, 1)
    first = record["findings"][0]
    assert (first["code"], first["pq_id"], first["position"]) == ("bad-answer", QADR, 1)


def test_a_run_for_another_split_is_refused_with_the_one_that_fits(qrcd):
    with pytest.raises(RunError, match="fit sample"):
        score(EXAMPLE, "2022/dev")
    with pytest.raises(RunError, match="fit 2022/test"):
        score(data_file("MatMulMan_keepAll.json"), "2023/train")


def test_ids_of_no_known_split():
    run = {"x_y": ranked("شهر")}
    assert [finding.code for finding in validate(run).findings] == ["unknown-split"]
    assert [finding.code for finding in validate(run, SAMPLE).errors] == ["wrong-split"]
    with pytest.raises(RunError, match="--split or --gold"):
        score(run)


@pytest.mark.parametrize("name", ["MatMulMan_keepAll.json", "Gym_run0.json"])
def test_official_runs_are_valid_and_unjudged_pairs_draw_no_warning(qrcd, name):
    assert validate(data_file(name)).passes()
    assert not {"unknown-id", "missing-pair"} & {finding.code for finding in score(data_file(name)).findings}


def test_the_test_input_is_enough(no_data):
    write(
        no_data / "qrcd_v1.1_test_noAnswers.jsonl", data_file("qrcd_v1.1_test_noAnswers.jsonl").read_bytes()
    )
    report = validate(data_file("MatMulMan_keepAll.json"))
    assert (report.split, report.unchecked, report.passes()) == ("2022/test", None, True)


def test_without_data_the_format_is_checked_and_the_rest_is_named(no_data, tmp_path):
    done = cli("validate", write(tmp_path / "team_run1.json", {"9:60-61_316": ranked("شهر", "")}))
    assert done.code == 0
    assert "empty-answer" in done.out and "Could not check the ids" in done.out


def test_files_over_the_limit(tmp_path, monkeypatch):
    with (tmp_path / "big.json").open("wb") as stream:
        stream.truncate(256 * 2**20 + 1)
    assert "256 MiB" in cli("score", tmp_path / "big.json").err
    monkeypatch.setattr("qrcd_eval.documents.MAX_BYTES", 100)
    assert "unpacked" in cli("score", write(tmp_path / "a.zip", zipped(**{"a.json": TEXT}))).err


PASSAGE = spaced(QADR)
START = PASSAGE.index("ألف شهر")
INDEX_CASES = {
    "missing": ((None, None), "bad-indices", "missing"),
    "strings": (("16", "17"), "bad-indices", "not integers"),
    "floats": ((16.0, 17.0), "bad-indices", "not integers"),
    "reversed": ((17, 16), "bad-indices", "before"),
    "negative": ((-1, 0), "bad-indices", "outside"),
    "characters": ((START, START + 7), "bad-indices", "character offsets"),
    "exclusive end": ((16, 18), "token-count", "exclusive"),
    "unspaced": ((14, 15), "shifted-indices", "without spaced full stops"),
    "from 1": ((17, 18), "shifted-indices", "from 1"),
    "elsewhere": ((0, 1), "text-differs", "differs"),
}


@pytest.mark.parametrize(("indices", "code", "words"), INDEX_CASES.values(), ids=INDEX_CASES)
def test_2023_indices(gold_2023, indices, code, words):
    entry = ranked("ألف شهر")[0] | dict(zip(("strt_token_indx", "end_token_indx"), indices, strict=True))
    run = {pair.pq_id: [] for pair in gold_2023} | {QADR: [entry]}
    (finding,) = validate(run, gold_2023).findings
    assert (finding.code, words in finding.message) == (code, True)
    assert finding.severity == ("warning" if code in ("shifted-indices", "text-differs") else "error")
    if code == "bad-indices":
        with pytest.raises(RunError):
            score(run, gold_2023)
    else:
        assert score(run, gold_2023).findings == (finding,)


def test_2023_says_that_an_empty_answer_is_dropped(gold_2023):
    run = {pair.pq_id: [] for pair in gold_2023} | {QADR: spans(PASSAGE, (2, 2), (3, 4), (9, 10))}
    assert [finding.message for finding in validate(run, gold_2023).findings] == [
        "The answer has only stop words or punctuation, so it is dropped."
    ]


@pytest.mark.parametrize("null", [None, [None], [{"answer": None, "rank": 1, "score": 1}]], ids=str)
def test_null_is_named_with_both_things_that_it_may_mean(null):
    (finding,) = validate(example() | {QADR: null}).findings
    assert (finding.code, "null" in finding.message) == ("bad-answer", True)
    assert "[]" in finding.remedy and "leave the pair out" in finding.remedy


def test_an_answer_far_longer_than_its_passage_is_named_without_being_aligned(monkeypatch):
    monkeypatch.setattr("qrcd_eval.quran.alignment.align", None)
    findings = validate({QADR: ranked("ليلة القدر " * 1000)}, SAMPLE).findings
    assert [finding.cause for finding in findings if finding.code == "not-in-passage"] == ["none found"]
