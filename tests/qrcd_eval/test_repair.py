import json
import shutil

import pytest

from qrcd_eval import RunError, fix, load_split, score, validate
from tests.qrcd_eval.test_validation import CASES, CAUSES, INDEX_CASES, OTHER_SHAPES, RECORDS, TEXT
from tests.support import (
    CAVE,
    QADR,
    SAMPLE,
    cli,
    data_file,
    example,
    ranked,
    spaced,
    spans,
    write,
)

MENDED = {"not-plain-utf8", "bad-rank", "bad-score", "rising-score", "tied-score", "too-many-answers"}
PASSAGE = spaced(QADR)


def texts(run):
    return [entry["answer"] for entry in run[QADR]]


def indices(run):
    return [(entry["strt_token_indx"], entry["end_token_indx"]) for entry in run[QADR]]


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[1] in MENDED])
def test_what_validate_points_to_fix_is_mended_with_the_same_score(tmp_path, name):
    run, out, again = (
        write(tmp_path / "in.json", CASES[name][0]),
        tmp_path / "team_r1.json",
        tmp_path / "again.json",
    )
    done = cli("fix", run, "-o", out)
    assert done.code == 0 and done.out
    assert validate(out).passes(strict=True) and score(out).per_pair == score(run).per_pair
    assert cli("fix", out, "-o", again).out == "" and again.read_bytes() == out.read_bytes()


SHAPES = OTHER_SHAPES | {
    "one answer a record": [
        {"id": pq_id, **entry} for pq_id, entries in example().items() for entry in entries
    ],
    "one id a line": "\n".join(json.dumps({pq_id: entries}) for pq_id, entries in example().items()),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes(tmp_path, shape):
    run = fix(write(tmp_path / "in.json", SHAPES[shape])).run
    assert validate(run).passes(strict=True)
    assert texts(run) == texts(example())[: 1 if shape == "SQuAD" else 2]


def test_two_rankings_for_one_pair_are_refused(tmp_path):
    with pytest.raises(RunError, match="a second time"):
        fix(write(tmp_path / "in.json", RECORDS + RECORDS[:1]))


def test_a_legacy_encoding_has_to_be_named(tmp_path):
    run = write(tmp_path / "in.json", TEXT.encode("cp1256"))
    with pytest.raises(RunError, match="--encoding NAME"):
        fix(run)
    assert fix(run, encoding="cp1256").run == example()
    assert fix(write(run, TEXT), encoding="cp1256").run == example()  # UTF-8 is never garbled


@pytest.mark.parametrize(("order", "expected"), [("list", "abc"), ("rank", "bca"), ("score", "cab")])
def test_disagreeing_ranks_need_an_order(order, expected):
    run = {
        QADR: [{"answer": a, "rank": r, "score": s} for a, r, s in [("a", 3, 2), ("b", 1, 1), ("c", 2, 3)]]
    }
    with pytest.raises(RunError, match="--order"):
        fix(run)
    assert "".join(texts(fix(run, order=order).run)) == expected


def test_the_input_and_fields_of_ones_own_are_kept():
    run = {QADR: [{"answer": "ليلة", "mine": [1]}], "17:1-1_9002": []}
    assert fix(run).run == {QADR: [{"answer": "ليلة", "mine": [1], "rank": 1, "score": 1.0}]}
    assert run[QADR] == [{"answer": "ليلة", "mine": [1]}]


def test_answers_are_dropped_only_on_request():
    run = {QADR: ranked("", "من", "شهر", "شهر", "حاسوب", "ليلة القدر")}
    assert texts(fix(run).run) == ["", "من", "شهر", "شهر", "حاسوب"]
    assert texts(fix(run, drop_wasted=True).run) == ["شهر", "حاسوب", "ليلة القدر"]
    assert texts(fix(run, drop_wasted=True, drop_outside=True).run) == ["شهر", "ليلة القدر"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *(
            (CAUSES[cause], "ليلة القدر")
            for cause in ("diacritics", "word pieces", "Farasa's +", "invisible", "spacing")
        ),
        ("ليل+ة ال+قدر", "ليلة القدر"),
        ("انا انزلناه", "إنا أنزلناه"),
        ("شهر رمضان", "شهر رمضان"),
        ("هرت", "هرت"),  # its letters stand across شهر. تنزل by chance
    ],
)
def test_snapping(given, expected):
    assert texts(fix({QADR: ranked(given)}).run) == [given]
    assert texts(fix({QADR: ranked(given)}, SAMPLE, snap=True).run) == [expected]


@pytest.mark.parametrize("name", INDEX_CASES)
def test_2023_indices_are_recomputed(gold_2023, name):
    start, end = INDEX_CASES[name][0]
    run = {QADR: [ranked("ألف شهر")[0] | {"strt_token_indx": start, "end_token_indx": end}]}
    assert indices(fix(run, gold_2023).run) == [(0, 1) if name == "elsewhere" else (16, 17)]
    assert indices(fix(run, gold_2023, reindex=True).run) == [(16, 17)]


def test_text_that_occurs_more_than_once_is_reported(gold_2023):
    repair = fix({QADR: ranked("ليلة القدر", "ليلة القدر", "ألف شهر.")}, gold_2023)
    assert (indices(repair.run), texts(repair.run)[2]) == ([(3, 4), (9, 10), (16, 18)], "ألف شهر .")
    assert "more than once, at tokens 3-4, 9-10, 12-13" in str(repair.changes[0])


def test_a_character_offset_picks_the_occurrence(gold_2023):
    start = PASSAGE.rindex("ليلة القدر")
    run = {QADR: [spans(PASSAGE, (3, 4))[0] | {"strt_token_indx": start, "end_token_indx": start + 10}]}
    assert indices(fix(run, gold_2023).run) == [(12, 13)]


def test_an_answer_that_has_no_place_is_refused(gold_2023):
    with pytest.raises(RunError, match="--drop-outside drops it"):
        fix({QADR: ranked("حاسوب")}, gold_2023)


@pytest.mark.parametrize("as_reply", [False, True])
def test_an_answer_that_has_no_place_may_keep_its_rank(gold_2023, as_reply):
    given = {QADR: "1. حاسوب محمول\n2. ليلة القدر" if as_reply else ["حاسوب محمول", "ليلة القدر"]}
    kept, dropped = (fix(given, gold_2023, **{option: True}).run for option in ("keep_ranks", "drop_outside"))
    assert [score(run, gold_2023).per_pair[QADR]["pAP"] for run in (kept, dropped)] == [0.5, 1]
    assert validate(kept, gold_2023).passes() and fix(kept, gold_2023).run == kept


@pytest.mark.parametrize(
    ("name", "total"),
    [
        *((name, 1) for name in ("2022/train", "2022/dev", "2022/test", "2023/test")),
        (
            "2023/train",
            0.981631,
        ),  # a text that occurs twice gets its first place, not always the gold's
        ("2023/dev", 0.974387),
    ],
)
def test_gold_answers_as_bare_text_are_mended_and_keep_their_score(qrcd, name, total):
    split = load_split(name)
    run = fix({pair.pq_id: [answer.text for answer in pair.answers] for pair in split}, split).run
    assert next(iter(score(run, split).values())) == pytest.approx(total, abs=1e-6)


def test_an_accepted_2023_run_keeps_its_score(qrcd):
    run = data_file("Gym_dev0.json")
    assert score(fix(run).run).per_pair == score(run).per_pair


@pytest.mark.parametrize(
    "fields", [{"answer": "شهر", "prediction": "خير"}, {"answers": ["شهر"], "predictions": ["خير"]}]
)
def test_a_record_that_may_hold_the_gold_beside_the_prediction_is_refused(tmp_path, fields):
    with pytest.raises(RunError, match="Name the field with --reply-field"):
        fix(write(tmp_path / "in.json", [{"id": QADR, **fields}]))


def test_indices_as_floats_or_strings_keep_their_value(gold_2023):
    run = {QADR: [ranked("ألف شهر")[0] | {"strt_token_indx": 0.0, "end_token_indx": "1"}]}
    assert indices(fix(run, gold_2023).run) == [(0, 1)]


def test_text_that_starts_inside_a_word_becomes_its_tokens(gold_2023):
    assert texts(fix({QADR: ranked("الروح فيها")}, gold_2023).run) == ["والروح فيها"]


def test_a_word_is_not_found_inside_another(gold_2023):
    with pytest.raises(RunError, match="not in the passage"):
        fix({QADR: "لا"}, gold_2023)
    assert list(fix({QADR: "لا", CAVE: "سنين"}, gold_2023, drop_outside=True).run) == [CAVE]


def test_a_misquote_is_named_and_moved_only_on_request(gold_2023):
    run = {QADR: ranked("خير من ألف عام")}
    found = next(finding for finding in validate(run, SAMPLE).findings if finding.code == "not-in-passage")
    assert '"عام" for "شهر"' in found.detail and "--nearest" in found.remedy
    assert texts(fix(run, SAMPLE, snap=True).run) == ["خير من ألف عام"]
    assert texts(fix(run, SAMPLE, nearest=True).run) == ["خير من ألف شهر"]
    with pytest.raises(RunError, match="--nearest moves it"):
        fix(run, gold_2023, snap=True)
    assert indices(fix(run, gold_2023, nearest=True).run) == [(14, 17)]


@pytest.mark.parametrize(
    ("given", "abstains"),
    [("حاسوب", False), ("عن", False), ("", True), ("لا توجد إجابة", True), ([], True), (None, True)],
)
def test_only_a_system_that_gave_no_answer_abstains(gold_2023, given, abstains):
    run = fix({QADR: given, CAVE: "سنين"}, gold_2023, drop_outside=True, drop_wasted=True).run
    assert run.get(QADR) == ([] if abstains else None)


@pytest.mark.parametrize(
    "run",
    [
        {CAVE: "سنين", QADR: []},
        {CAVE: ["سنين"], QADR: None},
        [{"id": CAVE, "answer": "سنين"}, {"id": QADR, "answer": None}],
    ],
)
def test_other_shapes_may_have_pairs_without_an_answer(gold_2023, run):
    assert [finding.code for finding in validate(run, gold_2023).errors] == ["other-shape"]
    assert fix(run, gold_2023).run[QADR] == []


def test_identical_changes_are_grouped(tmp_path):
    run = write(tmp_path / "in.json", {pair.pq_id: pair.answers[0].text for pair in SAMPLE})
    lines = cli("fix", run, "-o", tmp_path / "out.json").out.splitlines()
    assert lines[1].endswith("was missing (12 times)") and lines[2] == f"    {QADR}, answer 1"
    assert lines[5:] == ["    and 9 more"]


def test_a_kept_rank_does_not_depend_on_the_gold(qrcd, tmp_path, monkeypatch):
    gold = load_split("2023/test")
    run = dict.fromkeys(gold.items, "حاسوب")
    mended = fix(run, gold, keep_ranks=True).run
    shutil.copy(load_split(gold.name, answers=False).path, tmp_path)
    monkeypatch.setenv("QRCD_DATA_DIR", str(tmp_path))  # it holds the input alone
    assert fix(run, keep_ranks=True).run == mended and len(mended) == 407
