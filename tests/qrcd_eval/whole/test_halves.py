"""From a retrieval run to pairs, to a run of the whole task, and back."""

import json

import pytest

from qrcd_eval import QrcdError, join, load_gold, make_pairs, score, to_retrieval, validate
from tests.qrcd_eval.whole.conftest import answers, text_of
from tests.support import cli, data_file, spans, write

RETRIEVED = {"126": {"37:62-74": 0.6, "44:40-50": 0.3, "2:1-2": 0.1}, "260": {"-1": 1.0}}


def read(*scores):
    """Two answers for each of the best two passages."""
    run = {f"{p}_126": spans(text_of(p), (0, 1), (3, 4)) for p in ("37:62-74", "44:40-50")}
    for entry, given in zip([e for entries in run.values() for e in entries], scores, strict=False):
        entry["score"] = given
    return run


def order(joined):
    return [(entry["passage"][:2], entry["strt_token_indx"]) for entry in joined.run["126"]]


def test_pairs_have_the_qurans_text_and_the_question():
    pairs = make_pairs(RETRIEVED, top=2)
    assert [pair.pq_id for pair in pairs] == ["37:62-74_126", "44:40-50_126"]
    assert pairs[1].passage == text_of("44:40-50") and "الزقوم" in pairs[1].question
    assert [pair.pq_id for pair in make_pairs(RETRIEVED, "2023-whole/dev", top=1)] == ["37:62-74_126"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("ranks", [("37", 0), ("37", 3), ("44", 0), ("44", 3)]),
        ("turns", [("37", 0), ("44", 0), ("37", 3), ("44", 3)]),
        ("reader", [("44", 0), ("37", 0), ("44", 3), ("37", 3)]),
    ],
)
def test_the_merging_rules(rule, expected):
    assert order(join(RETRIEVED, read(0.3, 0.1, 0.7, 0.25), rule=rule)) == expected


def test_scores_are_multiplied_and_others_than_probabilities_go_through_a_softmax():
    joined = join(RETRIEVED, read(0.5, 0.1, 0.9, 0.05), rule="scores").run["126"]
    assert [entry["score"] for entry in joined] == pytest.approx([0.3, 0.27, 0.06, 0.015])
    tied = {"126": {"37:62-74": 7.0, "44:40-50": 7.0}}
    assert join(tied, read(0.5, 0.1, 0.9, 0.05), rule="scores").run["126"][0]["score"] == pytest.approx(0.45)


def test_either_half_can_abstain_and_a_failure_is_no_abstention():
    assert join(RETRIEVED, {"37:62-74_126": [], "44:40-50_126": []}).run == {"126": [], "260": []}
    partial = join(RETRIEVED | {"114": {"2:1-2": 1.0}}, read(), top=1)
    assert list(partial.run) == ["126", "260"] and order(partial) == [("37", 0), ("37", 3)]
    assert "Left out 1 question" in partial.notes[0] and "Ignored 1 pair" in partial.notes[1]


def test_an_answer_that_overlaps_a_better_one_is_left_out():
    both = {"126": {"33:41-44": 2.0, "33:42-48": 1.0}}
    given = {
        "33:41-44_126": spans(text_of("33:41-44"), (8, 10)),
        "33:42-48_126": spans(text_of("33:42-48"), (0, 1)),
    }
    assert len(join(both, given).run["126"]) == 1


def test_runs_that_do_not_belong_together():
    for retrieved, given, cause in [
        (read(), RETRIEVED, "a retrieval run belongs here"),
        (RETRIEVED, {"1:1-4_126": []}, "none of the pairs"),
        (RETRIEVED, {"2:1-2_126": [{"answer": "الم", "rank": 1, "score": 1}]}, "qrcd-eval fix"),
        ({"126": {"2:1-2": 2.0, "doc7": 1.0}}, read(), "not a range of verses"),
    ]:
        with pytest.raises(QrcdError, match=cause):
            join(retrieved, given)


def test_a_whole_run_becomes_the_passages_of_its_answers():
    run = {
        "126": answers(("44:43", 0, 2), ("37:60-64", 0, 1), ("44:40-50", 0, 1), ("2:2-3", 0, 10)),
        "260": [],
    }
    ranked = to_retrieval(run).run
    assert list(ranked["126"]) == ["44:40-50", "37:50-61", "2:1-2", "2:3-5"] and list(ranked["260"]) == ["-1"]


def test_the_commands_in_turn(tmp_path):
    retrieved = data_file("bigIR_BM25.tsv")
    pairs, whole, back = tmp_path / "pairs.jsonl", tmp_path / "Team_whole.json", tmp_path / "Team_back.tsv"
    assert cli("whole", "pairs", retrieved, "--top", 10, "-o", pairs).code == 0
    split = load_gold(pairs)
    assert split.edition.name == "2023"
    reader = write(
        tmp_path / "read.json", {p.pq_id: spans(p.passage, (0, len(p.passage.split()) - 1)) for p in split}
    )
    assert cli("whole", "join", retrieved, reader, "-o", whole).code == 0
    assert validate(whole).passes(strict=True) and score(whole).split.name == "2023-whole/dev"
    assert (
        json.loads(whole.read_bytes())["126"][0]["searched"][0]
        == json.loads(whole.read_bytes())["126"][0]["passage"]
    )
    assert cli("whole", "passages", whole, "-o", back).code == 0
    assert validate(back).passes(strict=True) and score(back)["MAP"] == score(retrieved)["MAP"]
    assert "is an input" in cli("whole", "join", retrieved, reader, "-o", reader).err


def test_a_question_without_text_makes_no_pairs(qrcd, tmp_path):
    questions = load_gold(write(tmp_path / "questions.tsv", "126\t\n260\tما هو؟\n"))
    with pytest.raises(QrcdError, match='text is not known, such as "126"'):
        make_pairs(RETRIEVED, questions)
