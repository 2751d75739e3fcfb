"""`data build`: from a sheet of annotations to gold."""

import csv
import io
import re
from pathlib import Path

import pytest

from qrcd_eval import load_gold, load_split
from tests.support import cli, write

pytestmark = pytest.mark.usefixtures("quran")
SHEET = Path(__file__).with_name("cases").joinpath("annotations.csv").read_text("utf-8-sig")
HEADER = "qid,question,sura,verses,answer,annotator\n"


@pytest.fixture
def build(tmp_path):
    def call(text, *options):
        return cli("data", "build", write(tmp_path / "sheet.csv", text), "-o", tmp_path / "gold", *options)

    return call


def answers(folder):
    return {p.pq_id: [(a.text, a.start_char) for a in p.answers] for p in load_gold(folder / "gold")}


def test_gold_qrels_and_questions(build, tmp_path):
    done = build(SHEET, "--qrels", tmp_path / "qrels", "--questions", tmp_path / "questions")
    assert done.code == 0 and "8 questions, 9 pairs (1 with no answer) and 10 answers" in done.err
    assert answers(tmp_path) == {
        "29:14-18_601": [("ألف سنة إلا خمسين عاما", 36), ("فلبث فيهم ألف سنة إلا خمسين عاما", 26)],
        "37:62-74_602": [("إنها شجرة تخرج في أصل الجحيم . طلعها كأنه رءوس الشياطين", 59)],
        "44:40-50_602": [("طعام الأثيم", 132)],
        "2:97-101_603": [("جبريل", 16), ("ميكال", 131)],
        "86:11-17_604": [],
        "7:179-179_605": [("لهم قلوب لا يفقهون بها", 38)],
        "11:41-44_606": [("الجودي", 338)],
        "2:154-157_607": [("بل أحياء", 39)],
        "12:7-10_608": [("غيابت الجب", 227)],
    }
    assert re.search("row 2: with row 3: .* lies inside", done.err)
    assert 'row 6: "جبريل" stands 2 times, in verses 97, 98' in done.err
    qrels = load_gold(tmp_path / "qrels").qrels
    assert [list(qrels[q]) for q in ("601", "602", "604")] == [["29:14-15"], ["37:62-74", "44:40-50"], ["-1"]]
    assert load_gold(tmp_path / "questions").questions["602"] == "صف شجرة الزقوم"
    cli("data", "input", tmp_path / "gold", "--edition", "2023-whole", "-o", tmp_path / "input")
    assert (tmp_path / "input").read_bytes() == (tmp_path / "questions").read_bytes()
    assert [cli("data", "check", tmp_path / name).code for name in ("gold", "qrels")] == [0, 0]


def test_2022_has_joined_full_stops_and_no_pair_without_an_answer(build, tmp_path):
    assert "86:11-17_604 is left out" in build(SHEET, "--edition", "2022").err
    assert load_gold(tmp_path / "gold").edition.name == "2022" and len(answers(tmp_path)) == 8
    assert answers(tmp_path)["44:40-50_602"] == [("طعام الأثيم", 128)]


def test_an_answer_across_two_passages_makes_both_relevant(build, tmp_path):
    rows = "1,س,29,14-18,آية للعالمين وإبراهيم,A\n2,ص,29,14-18,آية للعالمين,A\n"
    build(HEADER + rows, "--qrels", tmp_path / "qrels")
    assert [q.answers for q in load_gold(tmp_path / "qrels")] == [("29:14-15", "29:16-18"), ("29:14-15",)]


def test_agreement(build):
    """Sura 112 has 15 words. Of 45, A marks 2 + 1 + 0, B marks 4 + 0 + 0, and they share 2."""
    rows = [
        *("1,س,112,1-4,الله أحد,A", "1,س,112,1-4,الله أحد الله الصمد,B", "1,س,112,1-4,الله أحد,C"),
        *("2,ص,112,1-4,الصمد,A", "2,ص,112,1-4,,B", "3,ع,112,1-4,,A", "3,ع,112,1-4,,B", "4,غ,97,1,ليلة,A"),
    ]
    done = build(HEADER + "\n".join(rows))
    chance = (3 * 4 + 42 * 41) / 45**2
    kappa = (42 / 45 - chance) / (1 - chance)
    table = [" ".join(line.split()) for line in done.out.splitlines()[2:4]]
    assert table == [f"A and B 3 1 {(2 / 3 + 0 + 1) / 3:.3f} {kappa:.3f}", "A and C 1 1 1.000 1.000"]
    assert "row 6: it has no answer, but row 5 gives 112:1-4_2 one" in done.err


def test_every_bad_row_is_named_and_nothing_is_written(build, tmp_path):
    bad = {
        "1,س,97,1-5,خير من ألف سنة,A": "a misquote",
        "1,س,97,1-5,طيرا أبابيل,A": "is not in 97:1-5",
        "1,س,97,1-6,ليلة,A": "verses 1 to 5",
        "1,س,97,05-Jan,ليلة,A": "like a date",
        "1,س,97,1/5/2026,ليلة,A": "like a date",
        "1,س,97,96:1-5,ليلة,A": "not a range of verses of sura 97",
        "1,آخر,97,1-5,شهر,A": "in row 2",
        ",,97,1-5,شهر,A": "a merged cell",
        "1,س,97,1-5,حتى,A": "only stop words",
        "1,س,97,1-5,ألف,شهر,A": "more cells",
        "1,?????,97,1-5,????,A": "lost in saving",
        "2,#REF!,97,1-5,شهر,A": "an error code",
        "1,س,القدر الكبير,1-5,شهر,A": "not the name of a sura",
        "Q1,س,97,1-5,شهر,A": "not a whole number",
    }
    write(tmp_path / "gold", "earlier")
    done = build(HEADER + "1,س,97,1-5,شهر,A\n\n" + "\n".join(bad))
    *lines, last = done.err.splitlines()
    for row, (line, words) in enumerate(zip(lines, bad.values(), strict=True), 4):
        assert f"row {row}: " in line and words in line
    assert done.code == 1 and "14 rows" in last and (tmp_path / "gold").read_text() == "earlier"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("sep=;\n" + text.replace(",", ";")).encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: "Annotations, round 2\n\n" + text.replace("\n", ",,\n,,,\n") + text.splitlines()[0],
        lambda text: text.translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")),
        lambda text: re.sub(r"(\d),", r"\1.0, ", text),
        lambda text: text.replace(
            "qid,question,sura,from,to,answer", "رقم السؤال,السؤال,Surah ,من,إلى,الإجابة"
        ),
        lambda text: re.sub(r"(\d+),(\d+),(?=\D)", "\u200f\\1 – \\2,", text.replace("from,to", "Verses")),
        lambda text: text.replace("طعام الأثيم", '"﴿طعام\nالأثيم﴾"').replace(",12,7,", ",يوسف,7,"),
    ],
)
def test_as_spreadsheets_save_it_and_people_type_it(build, tmp_path, saved):
    build(SHEET)
    clean = answers(tmp_path)
    assert build(saved(SHEET)).code == 0 and answers(tmp_path) == clean


def test_questions_are_numbered_where_the_sheet_does_not(build, tmp_path):
    build("question,sura,verses,answer\nما هي؟,97,3,شهر\nمتى؟,97,5,الفجر\nما هى ؟,97,4,الروح")
    assert list(answers(tmp_path)) == ["97:3-3_1", "97:5-5_2", "97:4-4_1"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no column named question"),
        (HEADER, "no rows"),
        (HEADER + "1,س,97,1,,A", "No row"),
        (SHEET.replace("annotator", "Answer"), "two columns"),
        (SHEET.replace("صف شجرة", '"صف شجرة', 1), "quotation mark"),
        ("question,sura,verses,answer,occurrence\nس,97,1-5,القدر,4", "no occurrence 4"),
        (HEADER + "\n" * 50_000, "limit of 50,000"),
    ],
    ids=range(7),
)
def test_refusals(build, tmp_path, text, words):
    done = build(text)
    assert done.code == 1 and words in done.err and not (tmp_path / "gold").exists()


def test_no_output_takes_the_place_of_the_sheet_or_of_another(build, tmp_path):
    assert "is an input" in build(SHEET, "--qrels", tmp_path / "sheet.csv").err
    assert build(SHEET, "--qrels", tmp_path / "gold").code == 2 and not (tmp_path / "gold").exists()
    assert "CSV UTF-8" in cli("data", "build", "sheet.xlsx", "-o", tmp_path / "gold").err


@pytest.mark.parametrize("name", ["2022/dev", "2023/test"])
def test_the_organisers_gold_is_built_back_from_a_sheet(qrcd, build, tmp_path, name):
    gold, sheet = load_split(name), io.StringIO()
    rows = csv.writer(sheet)
    rows.writerow(["qid", "question", "sura", "verses", "answer", "occurrence"])
    for pair in gold:
        start = [pair.question_id, pair.question, *pair.pq_id.partition("_")[0].split(":")]
        for answer in pair.answers:
            rows.writerow([*start, answer.text, pair.passage.count(answer.text, 0, answer.start_char) + 1])
        rows.writerows([start] * (not pair.answers))
    assert build(sheet.getvalue(), "--edition", name[:4]).code == 0
    assert load_gold(tmp_path / "gold").pairs == gold.pairs
