import pytest

from qrcd_eval import Pair, QrcdError, explain, explain_pair
from qrcd_eval.reading.explanation.breakdown import question_word
from tests.support import CAVE, EXAMPLE, QADR, SAMPLE, cli, data_file, example, ranked, spaced, spans, write


@pytest.mark.parametrize(
    ("answers", "losses"),
    [
        (["ألف شهر"], {"no_touch": 1}),
        (["شهر", "ليلة القدر"], {"rank": 0.5}),
        (["ليلة القدر خير"], {"too_long": 0.2}),
        (["ليلة"], {"too_short": 1 / 3}),
        (["شهر", "القدر خير"], {"rank": 0.25, "too_long": 0.25, "too_short": 0.25}),
    ],
)
def test_kinds_of_loss(answers, losses):
    found = explain_pair({QADR: ranked(*answers)}, QADR).losses
    assert {kind: loss for kind, loss in found.items() if loss} == pytest.approx(losses)


def test_an_answer_without_the_passages_stop_words_is_marked_where_it_stands():
    view = explain_pair({QADR: ranked("خير ألف شهر")}, QADR)
    assert [stretch.text for stretch in view.stretches() if stretch.predicted] == ["خير من ألف شهر"]


def test_one_pair_in_the_terminal(tmp_path):
    run = write(tmp_path / "run.json", {CAVE: ranked("قل الله أعلم", "ثلاث مائة")})
    shown = cli("explain", run, CAVE).out
    assert "[{ثلاث مائة} سنين وازدادوا تسعا]" in shown and "terms: ثلاث مائة سنين ازدادوا تسعا" in shown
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
    assert (seen.pairs, unseen.pairs) == (78, 31)


def test_without_the_train_split_it_says_what_is_left_out(no_data):
    done = cli("explain", EXAMPLE, "--format", "json")
    assert "by_passage" not in done.json[0] and "2022/train is not at hand" in done.err


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("على من تجوز الصدقة؟", "who"),
        ("ما هو من الكتاب؟", "what"),
        ("قال قائل من قومه، فهل صدق؟", "yes or no"),
    ],
)
def test_question_words(question, label):
    assert question_word(Pair("a_1", "", question)) == label


def test_an_unknown_pair():
    with pytest.raises(QrcdError, match="not a pair of sample"):
        explain_pair(EXAMPLE, "1:1-1_1", SAMPLE)


def test_the_page_is_self_contained_and_keeps_text_as_text(tmp_path):
    run = write(tmp_path / "run.json", example() | {QADR: ranked("<script>\ud800")})
    assert cli("explain", run, "--html", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert 'dir="rtl"' in page and "data:font/woff2" in page and "no religious ruling" in page
    assert "<script" not in page and "&lt;script&gt;" in page and " src=" not in page
