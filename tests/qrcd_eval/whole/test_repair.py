"""Mending a run of the whole task, and making one, or a retrieval run, from replies to bare questions."""

import json

import pytest

from qrcd_eval import QrcdError, fix, score, validate
from tests.support import cli, reference_file, write

TREE, FOOD, MERCY = "إنها شجرة تخرج في أصل الجحيم", "إن شجرت الزقوم طعام الأثيم", "فبأي آلاء ربكما تكذبان"
WRONG = "إنها شجرة تنبت في أصل الجحيم"
DEV = "2023-whole/dev"


def from_reply(reply, split=DEV, **options):
    return fix([{"pq_id": "126", "response": reply}, {"pq_id": "260", "response": "[]"}], split, **options)


def places(repair):
    return [(a["passage"], a.get("strt_token_indx"), a.get("end_token_indx")) for a in repair.run["126"]]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"1. «{TREE}» (37:64)\n2. «{FOOD}» (44:43-44)", [("37:64-64", 0, 5), ("44:43-44", 0, 5)]),
        (json.dumps({"answers": [f"«{TREE}» (37:64)"]}), [("37:64-64", 0, 5)]),
        (json.dumps({"answers": [{"text": "طعام الأثيم", "reference": "44:44"}]}), [("44:44-44", 0, 1)]),
        ("قال تعالى: ﴿إِنَّهَا شَجَرَةٌ تَخْرُجُ فِي أَصْلِ الْجَحِيمِ﴾.\nSources: []", [("37:64-64", 0, 5)]),
        ("انظر الصافات: 64 والدخان 43", [("37:64-64", 0, 5), ("44:43-43", 0, 2)]),
        (
            f"﴿{TREE}﴾ ثم شرح طويل.\n\nالمراجع:\n- الدخان 43\n- 37:62-66",
            [("37:64-64", 0, 5)],
        ),
        (f"«{MERCY}» (55:21)", [("55:21-21", 0, 3)]),
        (f"«{MERCY}» (55:22)", [("55:21-21", 0, 3)]),
        (f"﴿{TREE}﴾ ﴿{TREE}﴾", [("37:64-64", 0, 5)]),
        (f"لا توجد إجابة مباشرة، لكن قال تعالى: ﴿{TREE}﴾", [("37:64-64", 0, 5)]),
        (f"﴿{TREE}﴾. ولم يذكر القرآن لونها.", [("37:64-64", 0, 5)]),
        (f"لا توجد إجابة في القرآن. قال تعالى: ﴿{TREE}﴾", [("37:64-64", 0, 5)]),
        ('{"answer": "نعم", "reference": "الدخان: 43"}', [("44:43-43", 0, 2)]),
        (json.dumps({"answer": "950 سنة", "evidence": TREE}), [(None, None, None), ("37:64-64", 0, 5)]),
        ('{"answer": "الزقوم", "verses": [{"surah": 44, "ayah": 43}]}', [("44:43-43", 2, 2)]),
        ("See Chapter 44, verses 43-44, unlike Genesis 37:18-24 (صحيح مسلم 2:109).", [("44:43-44", 0, 5)]),
        ("الآية 64 من سورة الصافات والآيتين 43 و44 من سورة الدخان", [("37:64-64", 0, 5), ("44:43-44", 0, 5)]),
        ("See 20:25, as I said at 10:30 and again 11:15 pm.", [("20:25-25", 0, 4)]),
        ("لا توجد إجابة", []),
        ('{"answers": []}', []),
    ],
)
def test_a_replys_quotes_and_references_become_answers(qrcd, reply, expected):
    repair = from_reply(reply)
    assert places(repair) == expected and repair.run["260"] == []
    assert {finding.code for finding in validate(repair).findings} == {"missing-pair"}


def test_a_misquote_keeps_its_rank_unless_it_is_dropped_or_moved(qrcd):
    reply = f"1. ﴿{WRONG}﴾\n2. ﴿{FOOD}﴾"
    kept, dropped, moved = (from_reply(reply, **o) for o in ({}, {"drop_outside": True}, {"nearest": True}))
    assert places(dropped) == places(kept)[1:] == places(moved)[1:] == [("44:43-44", 0, 5)]
    assert places(moved)[0] == ("37:64-64", 0, 5) and kept.run["126"][0]["answer"] == WRONG
    assert dropped.quotes.misquote_rate == kept.quotes.misquote_rate == moved.quotes.misquote_rate == 0.5
    assert (kept.quotes.dropped, dropped.quotes.dropped) == (0, 1)
    assert not kept.unmended([]) and not dropped.unmended([])
    first, second = (score(run).per_pair["126"]["pRR"] for run in (dropped, kept))
    assert first == 2 * second > 0


def test_a_retrieval_run_cannot_hold_a_wrong_answer(qrcd):
    repair = from_reply(f"1. ﴿{WRONG}﴾\n2. ﴿{FOOD}﴾", "2023-retrieval/dev")
    assert repair.run["126"] == {"44:40-50": 1}
    assert repair.unmended([]) == ["1 wrong answer dropped, which the organisers' format cannot hold"]


@pytest.mark.parametrize("reply", ["It is a tree that grows in Hell.", "", "لا أستطيع الإجابة."])
def test_a_reply_without_an_answer_is_no_abstention(qrcd, reply):
    repair = from_reply(reply)
    assert list(repair.run) == ["260"] and repair.unmended([])
    with pytest.raises(QrcdError, match="no answer would be left"):
        fix([{"pq_id": "126", "response": reply}], DEV)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("replies.jsonl", json.dumps({"question_id": 126, "response": f"﴿{TREE}﴾ (37:64)، والدخان 43"})),
        ("replies.json", json.dumps({"126": f"﴿{TREE}﴾ (37:64)، والدخان 43"})),
        ("replies.csv", f"id,response\n126,﴿{TREE}﴾ (37:64)، والدخان 43\n"),
    ],
)
def test_a_file_of_replies_becomes_a_run_of_either_task(qrcd, tmp_path, name, text):
    replies = write(tmp_path / name, text)
    assert cli("fix", replies, "-o", tmp_path / "whole.json").code == 0
    assert [a["passage"] for a in json.loads((tmp_path / "whole.json").read_bytes())["126"]] == [
        "37:64-64",
        "44:43-43",
    ]
    assert cli("fix", replies, "--split", "2023-retrieval/dev", "-o", tmp_path / "run.tsv").code == 0
    lines = (tmp_path / "run.tsv").read_text().splitlines()
    assert [line.split()[2] for line in lines] == ["37:62-74", "44:40-50"]
    for split in ([], ["--split", "2023-retrieval/dev"]):
        assert "qrcd-eval fix" in cli("score", replies, *split).err


def test_an_invented_quote_counts_towards_the_misquote_rate(qrcd):
    counts = from_reply(f"﴿{TREE}﴾ ﴿النظافة من الإيمان والوقت كالسيف﴾").quotes
    assert (counts.exact, counts.not_in_quran, counts.misquote_rate) == (1, 1, 0.5)


def test_an_abstention_becomes_minus_one(qrcd):
    assert from_reply(f"﴿{TREE}﴾", "2023-retrieval/dev").run == {"126": {"37:62-74": 1}, "260": {"-1": 1}}


def test_a_run_without_indices_or_verses_is_mended_from_its_text(qrcd):
    run = {"126": [{"passage": "37:62-74", "answer": TREE, "note": 1}, {"answer": FOOD}], "260": []}
    repair = fix(run)
    assert places(repair) == [("37:62-74", 12, 17), ("44:43-44", 0, 5)] and repair.run["126"][0]["note"] == 1
    assert [a["rank"] for a in repair.run["126"]] == [1, 2] and not fix(repair).changes
    with pytest.raises(QrcdError, match="does not name its verses"):
        fix({"126": [{"answer": MERCY}]}, DEV)


def test_an_answer_outside_its_passage_has_ways_out(qrcd):
    run = {"126": [{"passage": "2:1-2", "answer": TREE}, *[{"passage": "37:64", "answer": TREE}] * 2]}
    with pytest.raises(QrcdError, match="--keep-ranks"):
        fix(run)
    assert places(fix(run, keep_ranks=True)) == [(None, None, None), *[("37:64", 0, 5)] * 2]
    assert places(fix(run, drop_outside=True, drop_wasted=True)) == [("37:64", 0, 5)]


def test_mending_keeps_the_scores_of_the_reference_runs(qrcd):
    runs = sorted(reference_file("runs/whole").glob("*dev*.json"))
    assert runs
    for run in runs:
        assert score(fix(run)).per_pair == score(run).per_pair


@pytest.mark.parametrize(("before", "cause"), [("```json\n", "code fence"), ("// mine\n", "a comment")])
def test_text_before_a_run_is_named(qrcd, tmp_path, before, cause):
    run = json.dumps({"126": [{"passage": "37:62-74", "answer": TREE}]}, indent=1)
    assert cause in cli("score", write(tmp_path / "run.json", before + run)).err


def test_ids_that_a_spreadsheet_changed_are_shown(qrcd):
    with pytest.raises(QrcdError, match=r'such as "126\.0", and the data "114"'):
        fix([{"pq_id": "126.0", "response": "[]"}], "2023-retrieval/dev")


def test_a_dict_may_have_integers_for_its_questions(qrcd):
    repair = fix({126: [{"passage": "37:64", "answer": TREE}], 260: []})
    assert (
        score({int(key): answers for key, answers in repair.run.items()})["pAP"] == score(repair)["pAP"] > 0
    )
