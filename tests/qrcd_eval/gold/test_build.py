"""`data build`: from a sheet of annotations to gold."""

import csv
import io
import re
import zipfile
from datetime import date, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from qrcd_eval import load_gold, load_split, score
from qrcd_eval.arabic.segmenters import table
from qrcd_eval.gold import check_gold, sheet
from qrcd_eval.gold.building import Draft
from qrcd_eval.quran.text import Reference, load_quran
from qrcd_eval.registry import EDITIONS
from tests.support import cli, spans, write

CASES = Path(__file__).with_name("cases")
SHEET = CASES.joinpath("annotations.csv").read_text("utf-8-sig")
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
        "29:14-18_601": [("فلبث فيهم ألف سنة إلا خمسين عاما", 26)],
        "37:62-74_602": [("إنها شجرة تخرج في أصل الجحيم . طلعها كأنه رءوس الشياطين", 59)],
        "44:40-50_602": [("طعام الأثيم", 132)],
        "2:97-101_603": [("جبريل", 16), ("جبريل", 124), ("ميكال", 131)],
        "86:11-17_604": [],
        "7:179-179_605": [("لهم قلوب لا يفقهون بها", 38)],
        "11:41-44_606": [("الجودي", 338)],
        "2:154-157_607": [("بل أحياء", 39)],
        "12:7-10_608": [("غيابت الجب", 227)],
    }
    assert "rows 2, 3 overlap, so they are one" in done.err
    assert 'row 6: "جبريل" stands 2 times, in 2:97, 2:98' in done.err
    qrels = load_gold(tmp_path / "qrels").qrels
    assert [list(qrels[q]) for q in ("601", "602", "604")] == [["29:14-15"], ["37:62-74", "44:40-50"], ["-1"]]
    assert load_gold(tmp_path / "questions").questions["602"] == "صف شجرة الزقوم"
    cli("data", "input", tmp_path / "gold", "--edition", "2023-whole", "-o", tmp_path / "input")
    assert (tmp_path / "input").read_bytes() == (tmp_path / "questions").read_bytes()
    assert [cli("data", "check", tmp_path / name).code for name in ("gold", "qrels")] == [0, 0]


def test_2022_has_joined_full_stops_and_no_pair_without_an_answer(build, tmp_path):
    assert "row 8: it is left out" in build(SHEET, "--edition", "2022").err
    assert load_gold(tmp_path / "gold").edition.name == "2022" and len(answers(tmp_path)) == 8
    assert (
        answers(tmp_path)["44:40-50_602"] == [("طعام الأثيم", 128)]
        and len(answers(tmp_path)["29:14-18_601"]) == 2
    )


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
    assert "row 6: it has no answer, but row 5 gives one there, which is kept" in done.err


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
        "1,س,97,1-5,ليلة القدر…,A": "one answer or several",
        "1,س,97,1-5,الملائكة؛ والروح,A": "one answer or several",
        "1,س,97,1-5,أنزلنا,A": "inside a word",
        "1,س,97,1-5,,A": "but row 2 gives one",
        "1,س,,,,A": "but row 2 gives one",
        "1,س,,,شهر,A": "no sura, verses",
        "1,〃,97,1-5,شهر,A": "no question",
        "3,س,97,1-5,شهر,A": "the text of question 1",
        "1,س,97,1-5": "4 of 6 cells",
        "Q1,س,97,1-5,شهر,A": "not a whole number",
    }
    write(tmp_path / "gold", "earlier")
    done = build(HEADER + "1,س,97,1-5,شهر,A\n\n" + "\n".join(bad))
    *lines, last = done.err.splitlines()
    for row, (line, words) in enumerate(zip(lines, bad.values(), strict=True), 4):
        assert f"row {row}: " in line and words in line
    assert done.code == 1 and f"{len(bad)} rows" in last and (tmp_path / "gold").read_text() == "earlier"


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
        ("", "no header"),
        ("question,sura,answer\nس,97,شهر", "no column is named verses"),
        ("question,sura,verses,answer 1,answer 2\nس,97,3,ليلة,شهر", "two columns"),
        ("question,sura,verses,answer\nس,97,3,شهر\nTotal: 1,,,", "row 3: it has no passage"),
        (HEADER + '1,"س\nص",97,3,شهر,A\n1,س ص,97,9,شهر,A', "row 3: 97:9"),
        (HEADER + '1,"س,97,3,شهر,A\n2,ص",97,3,شهر,A', "runs on"),
        (
            HEADER + "1,س,97,3,ليلة القدر,A\n1,س,97,3,ألف شهر,A\n1,س,97,3,القدر خير من ألف,B",
            "rows 2, 3, 4 overlap",
        ),
        (HEADER, "No row"),
        (HEADER + "1,س,97,1,,A", "No row"),
        (SHEET.replace("annotator", "Answer"), "two columns"),
        (SHEET.replace("صف شجرة", '"صف شجرة', 1), "quotation mark"),
        ("question,sura,verses,answer,occurrence\nس,97,1-5,القدر,4", "no occurrence 4"),
        (HEADER + "1\n" * 50_001, "limit of 50,000"),
    ],
    ids=range(13),
)
def test_refusals(build, tmp_path, text, words):
    done = build(text)
    assert done.code == 1 and words in done.err and not (tmp_path / "gold").exists()


def test_no_output_takes_the_place_of_the_sheet_or_of_another(build, tmp_path):
    assert "is an input" in build(SHEET, "--qrels", tmp_path / "sheet.csv").err
    assert build(SHEET, "--qrels", tmp_path / "gold").code == 2 and not (tmp_path / "gold").exists()
    assert "save it as .xlsx" in cli("data", "build", "sheet.xls", "-o", tmp_path / "gold").err


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ellipsis.csv", "one answer or several"),
        ("short-row.csv", "row 3: it has 3 of 5 cells"),
        ("overlap-across-passages.csv", "row 4: it has no answer, but row 2 gives one"),
        ("id-column.csv", {"97:1-1_501": [("ليلة القدر", 15)], "112:1-1_502": [("الله أحد", 6)]}),
        ("occurrence.csv", {"2:22-22_1": [("ماء", 54)]}),
        ("annotators.csv", {"29:14-15_1": [("ألف سنة إلا خمسين عاما", 36)]}),
        ("no-answer.csv", {"29:14-14_2": [("ألف سنة", 36)]}),
    ],
)
def test_sheets_that_invite_wrong_gold(build, tmp_path, name, expected):
    done = build((CASES / name).read_bytes())
    assert expected in done.err and done.code if isinstance(expected, str) else answers(tmp_path) == expected


def test_a_question_without_a_passage(build, tmp_path):
    done = build((CASES / "no-answer.csv").read_bytes(), "--qrels", tmp_path / "qrels")
    assert load_gold(tmp_path / "qrels").qrels == {"1": {"-1": 1}, "2": {"29:14-15": 1}}
    assert "question 1 has no passage" in done.err


def test_an_answer_goes_to_each_passage_that_holds_it(build, tmp_path):
    rows = "1,س,97,2-3,ألف شهر,A\n1,س,97,3-4,شهر . تنزل الملائكة,B\n1,س,97,3-5,,C\n1,س,97,4-5,الفجر,A"
    assert build(HEADER + rows).code == 0
    assert {key: [text for text, _ in own] for key, own in answers(tmp_path).items()} == {
        "97:2-3_1": ["ألف شهر"],
        "97:3-4_1": ["ألف شهر"],
        "97:3-5_1": ["ألف شهر", "الفجر"],
        "97:4-5_1": ["الفجر"],
    }


def test_id_is_the_rows_beside_qid_and_other_columns_are_named(build, tmp_path):
    done = build("id,qid,question,sura,verses,answer,status\n1,7,س,97,3,شهر,draft")
    assert list(answers(tmp_path)) == ["97:3-3_7"] and 'the column "status" is not read' in done.err


@st.composite
def annotations(draw):
    """Rows of one question that crowd a few verses."""
    sura, start = draw(st.sampled_from([(2, 1), (29, 13), (55, 10), (97, 1), (109, 1), (4, 11), (26, 105)]))
    rows = []
    for row in range(draw(st.integers(1, 5))):
        first = start + draw(st.integers(0, 2))
        verses = Reference(sura, first, first + draw(st.integers(0, 2)))
        words = load_quran().text(verses).replace(".", "").split()
        answer = " ".join(words[draw(st.integers(0, min(len(words) - 1, 12))) :][: draw(st.integers(0, 6))])
        rows.append(sheet.Annotation(row, "1", "س", verses, answer, None, draw(st.sampled_from("ABC"))))
    return rows


@settings(max_examples=150, deadline=None, derandomize=True)
@given(annotations())
def test_exact_answers_earn_1_in_reading_and_in_the_whole_task(tmp_path_factory, rows):
    draft = Draft(rows, EDITIONS["2023"])
    assume(not draft.faults and any(row.answer for row in rows))
    path = write(tmp_path_factory.getbasetemp() / "crowded.jsonl", draft.as_gold())
    reading, whole = {}, {}
    for pair in load_gold(path):
        exact = {table().terms(a.text): pair.tokens.holding(*a.characters) for a in pair.answers}
        reading[pair.pq_id] = spans(pair.passage, *exact.values())
        whole |= {
            k: a | {"passage": pair.pq_id[:-2]} for k, a in zip(exact, reading[pair.pq_id], strict=True)
        }
    ranked = [answer | {"rank": rank, "score": 1 / rank} for rank, answer in enumerate(whole.values(), 1)]
    assert score(reading, load_gold(path))["pAP"] == 1
    assert score({"1": ranked}, load_gold(path, edition="2023-whole"))["pAP"] == 1
    assert check_gold(path)[2:] == ([], [])


@pytest.fixture
def workbook(tmp_path):
    """Two rows of one question, which a test may change before they are built."""
    book = openpyxl.Workbook()
    for row in (["Round 2"], ["question", "sura", "verses", "answer"], ["متى؟", 97, "3-4", "شهر"]):
        book.active.append(row)
    book.active.append(["متى؟", 97.0, 5, "الفجر"])

    def build(*options, xml=(b"", b"")):
        book.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as copy:
            for name in source.namelist():
                copy.writestr(name, re.sub(*xml, source.read(name)))
        return cli("data", "build", tmp_path / "book.xlsx", "-o", tmp_path / "gold", *options)

    return book.active, build


def test_a_workbook(tmp_path):
    assert cli("data", "build", CASES / "sheet.xlsx", "-o", tmp_path / "gold").code == 0
    assert list(answers(tmp_path)) == ["97:1-5_1", "2:185-185_1", "29:14-15_2", "37:62-66_3"]


def test_merged_cells_count_in_each_of_their_rows(workbook, tmp_path):
    cells, build = workbook
    for merged in "A1:D1", "A3:A6", "B3:B4":
        cells.merge_cells(merged)
    cells["D1048576"].font = Font(bold=True)
    assert build().code == 0 and list(answers(tmp_path)) == ["97:3-4_1", "97:5-5_1"]


@pytest.mark.parametrize(
    ("cell", "value", "words"),
    [
        ("C4", date(2026, 1, 5), "like a date"),
        ("C4", time(2, 30), "like a date or time"),
        ("C4", timedelta(hours=97, minutes=5), "like a date or time"),
        ("D4", "=D3", "formula without a result"),
        ("A4", "#N/A", "error code"),
    ],
)
def test_cells_that_are_not_what_was_typed(workbook, cell, value, words):
    cells, build = workbook
    cells[cell] = value
    assert (done := build()).code == 1 and "row 4: " in done.err and words in done.err


@pytest.mark.parametrize(("result", "expected"), [("مطلع", [("مطلع", 12)]), ("", [])])
def test_a_formula_gives_its_stored_result(workbook, tmp_path, result, expected):
    cells, build = workbook
    cells["D4"] = "=F4"
    build(xml=(rb'<c r="D4">.*?</c>', f'<c r="D4" t="str"><f>F4</f><v>{result}</v></c>'.encode()))
    assert answers(tmp_path)["97:5-5_1"] == expected


def test_an_answer_that_is_struck_through_is_no_gold(workbook):
    cells, build = workbook
    cells["D4"].font = Font(strike=True)
    assert "row 4: its answer is struck through" in build().err


def test_of_several_sheets_with_annotations_one_must_be_named(workbook, tmp_path):
    cells, build = workbook
    cells.parent.create_sheet("Guide", 0).append(["Write one answer in each row."])
    assert (
        build(xml=(rb'dimension ref="[^"]*"', b'dimension ref="A1"')).code == 0
        and len(answers(tmp_path)) == 2
    )
    cells.parent.copy_worksheet(cells).delete_rows(3)
    assert "the sheets Sheet, Sheet Copy. Give one as --sheet" in build().err
    assert "the sheets Guide, Sheet, Sheet Copy" in build("--sheet", "Other").err
    assert build("--sheet", "Sheet Copy").code == 0 and list(answers(tmp_path)) == ["97:5-5_1"]


def test_a_workbook_that_is_damaged_or_too_large(workbook, monkeypatch):
    assert "is damaged" in workbook[1](xml=(b"</sheetData>", b"<")).err
    monkeypatch.setattr(sheet, "MAX_UNPACKED", 100)
    assert "more than the limit" in workbook[1]().err


@pytest.mark.parametrize("name", ["2022/dev", "2023/test"])
def test_the_organisers_answers_are_built_back_from_a_sheet(qrcd, build, tmp_path, name):
    """Each under a question of its own, since some of theirs overlap."""
    text, wanted = io.StringIO(), {}
    rows = csv.writer(text)
    rows.writerow(["id", "question", "sura", "verses", "answer"])
    for number, (pair, answer) in enumerate((p, a) for p in load_split(name) for a in p.answers):
        verses, (start, end) = pair.pq_id.partition("_")[0], answer.characters
        if pair.passage[end] in " ." and pair.passage[:start].rpartition(" ")[2] in ("", "و", "ف"):
            rows.writerow([number, f"س {number}", *verses.split(":"), answer.text])
            wanted[f"{verses}_{number}"] = pair.passage, answer.text.removesuffix(" .")
    assert build(text.getvalue(), "--edition", name[:4]).code == 0 and len(wanted) > 100
    assert {p.pq_id: (p.passage, p.answers[0].text) for p in load_gold(tmp_path / "gold")} == wanted
