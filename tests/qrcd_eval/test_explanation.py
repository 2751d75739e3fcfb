import json

import pytest

from qrcd_eval import QrcdError, explain, explain_pair, load_split, score
from qrcd_eval.tasks.reading.explaining import question_word
from tests.support import (
    CAVE,
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    data_file,
    example,
    ranked,
    spaced,
    spans,
    write,
)


@pytest.mark.parametrize(
    ("answers", "losses"),
    [
        (["ألف شهر"], {"no_touch": 1}),
        (["شهر", "ليلة القدر"], {"rank": 0.5}),
        (["أنزلناه في ليلة القدر"], {"too_long": 0.2}),
        (["ليلة"], {"too_short": 1 / 3}),
        (["شهر", "أنزلناه في ليلة"], {"rank": 0.25, "too_long": 0.25, "too_short": 0.25}),
    ],
)
def test_kinds_of_loss(answers, losses):
    found = explain_pair({QADR: ranked(*answers)}, QADR).losses
    assert {kind: loss for kind, loss in found.items() if loss} == pytest.approx(losses)


def test_an_answer_without_the_passages_stop_words_is_marked_where_it_stands():
    view = explain_pair({QADR: ranked("خير ألف شهر")}, QADR)
    assert [stretch.text for stretch in view.stretches() if stretch.answers] == ["خير من ألف شهر"]


def test_an_answer_outside_the_gold_is_in_the_wrong_place_and_not_too_long():
    losses = explain_pair({QADR: ranked("القدر خير")}, QADR).losses
    assert losses == {"rank": 0, "wrong_place": 0.5}


def test_2022_says_why_a_better_answer_earns_nothing():
    view = explain_pair({QADR: ranked("ليلة", "ليلة القدر", "شهر")}, QADR)
    assert [line.reason for line in view.answers] == ["", "Earns nothing: answer 1 shares a term first.", ""]


def test_the_answers_of_mbert_that_only_share_words_with_the_gold(qrcd):
    whole = explain(ROOT / "submissions/baseline-mbert/2022-test.json")
    astray = {view.id: view.losses for view in whole.pairs if "wrong_place" in view.losses}
    assert len(astray) == 43
    assert astray["69:13-18_241"] == pytest.approx({"wrong_place": 15 / 17, "rank": 4 / 51})


def test_an_answer_inside_another_keeps_its_own_mark_and_rank():
    view = explain_pair({QADR: ranked("أنزلناه", "إنا أنزلناه في ليلة")}, QADR)
    marks = [
        (part.text, [line.label for line in part.ranks], [line.label for line in part.answers])
        for part in view.stretches()[:3]
    ]
    assert marks == [("إنا ", ["2"], ["2"]), ("أنزلناه", ["1"], ["1", "2"]), (" في ", [], ["2"])]


def test_a_rank_never_splits_a_word():
    parts = explain_pair({CAVE: ranked("ازدادوا تسعا")}, CAVE).stretches()
    assert [part.text for part in parts if part.ranks] == ["و"]
    assert "".join(part.text for part in parts) == SAMPLE.pairs[CAVE].passage


def test_2023_says_why_a_good_answer_earns_nothing(gold_2023):
    view = explain_pair({QADR: spans(spaced(QADR), (3, 3), (3, 4), (9, 10), (0, 0))}, QADR, gold_2023)
    first, exact, elsewhere, wrong = view.answers
    assert (exact.f1, exact.earns, first.reason, wrong.reason) == (1, False, "", "")
    assert "answer 1 has already taken" in exact.reason == view.pieces[1].reason
    assert elsewhere.text == "ليلة القدر" and "another place" in elsewhere.reason


def test_who_questions(qrcd):
    whole = explain(ROOT / "submissions/baseline-distilmbert-2023/2023-test.json")
    (who,) = (group for group in whole.groups["question word"] if group.label == "who")
    assert (who.size, round(who.score, 3)) == (32, 0.433)
    assert all(line.earns or line.reason for view in whole.pairs for line in view.answers if line.f1)


def test_the_terminal_defines_the_words_that_it_uses(gold_2023, tmp_path):
    run = write(tmp_path / "run.json", {QADR: spans(spaced(QADR), (3, 4))})
    shown = cli("explain", run, QADR, "--gold", gold_2023.path).out
    assert all(f"\n{word} is " in shown for word in ("A piece", "A term", "A position", "F1", "pAP"))
    assert "A stop word" not in shown


@pytest.mark.parametrize("name", ["sample", "2023/dev"])
def test_the_guides_examples_are_right(qrcd, name):
    gold = load_split(name)
    run = json.loads(gold.task.job("explaining").guide(gold.edition).example)
    result = score(run, gold)
    assert {result.per_item[pq_id][gold.edition.main_metric] for pq_id in run} == {1}
    assert [finding for finding in result.findings if finding.pq_id in run] == []


def test_one_pair_in_the_terminal(tmp_path):
    run = write(tmp_path / "run.json", {CAVE: ranked("قل الله أعلم", "ثلاث مائة")})
    shown = cli("explain", run, CAVE).out
    assert (
        "[{2 ثلاث مائة 2} سنين وازدادوا تسعا]. {1 قل الله أعلم 1}" in shown
        and "terms: ثلاث مائة سنين ازدادوا تسعا" in shown
    )
    assert "precision = 2/2, recall = 2/5" in shown and "pRR = F1 / rank = 0.571 / 2 = 0.286" in shown


def test_2023_shows_the_pieces(gold_2023):
    pq_id = "18:45-46_9012"
    start = spaced(pq_id).split().index("المال")
    view = explain_pair({pq_id: spans(spaced(pq_id), (start, start + 2))}, pq_id, gold_2023)
    assert [(piece.text, piece.f1) for piece in view.pieces] == [("المال", 1), ("والبنون زينة", 2 / 3)]
    assert view.arithmetic[-1].endswith("1.833 / 2 = 0.917")


@pytest.mark.parametrize("name", ["MatMulMan_rejectAll.json", "Gym_run0.json"])
def test_the_parts_of_a_real_run_add_up(qrcd, name):
    whole = explain(data_file(name))
    lost = 1 - next(iter(whole.result.totals.values()))
    assert sum(whole.losses.values()) == pytest.approx(lost)
    assert list(whole.groups) == ["question word", "answer length", "passage"]
    for groups in (whole.questions, *whole.groups.values()):
        assert sum(group.lost for group in groups) == pytest.approx(lost)


def test_dev_passages_that_occur_in_train(qrcd):
    seen, unseen = explain({"9:60-61_316": ranked("للفقراء")}, "2022/dev").groups["passage"]
    assert (seen.size, unseen.size) == (78, 31)


def test_without_the_train_split_it_says_what_is_left_out(no_data):
    done = cli("explain", EXAMPLE, "--format", "json")
    assert "by_passage" not in done.json[0] and "2022/train is not at hand" in done.err


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("على من تجوز الصدقة؟", "who"),
        ("ما هو من الكتاب؟", "what"),
        ("قال قائل من قومه، فهل صدق؟", "yes or no"),
        ("من الناس من يسأل : هل هذا حق ؟", "yes or no"),
        ("من ماذا خلق الجان؟", "what"),
        ("من أين جاء القوم؟", "where"),
        ('لماذا قال: "من فعل هذا"؟', "why"),
        ("اذكر أمثلة من القرآن", "other"),
        ("أمثلة من القرآن", "other"),
    ],
)
def test_question_words(question, label):
    assert question_word(question) == label


def test_an_unknown_pair():
    with pytest.raises(QrcdError, match="not a pair of sample"):
        explain_pair(EXAMPLE, "1:1-1_1", SAMPLE)


def test_the_page_is_self_contained_and_keeps_text_as_text(tmp_path):
    run = write(tmp_path / "run.json", example() | {QADR: ranked("<script>\ud800")})
    assert cli("explain", run, "--html", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert 'dir="rtl"' in page and "data:font/woff2" in page and "no religious ruling" in page
    assert "<script" not in page and "&lt;script&gt;" in page and " src=" not in page
