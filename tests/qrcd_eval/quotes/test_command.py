"""The `quotes` command. Misquotes are altered on purpose."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from qrcd_eval.quran.text import Reference, vowelled
from tests.support import cli, unavailable, write

ESSAY = Path(__file__).parent / "essay.docx"
TREE = "إنها شجرة تخرج في أصل الجحيم"  # 37:64
WRONG_TREE = "إنها شجرة تنبت في أصل الجحيم"
INVENTED = "واصبروا على العلم فإن الحاسوب مفتاح الرزق"
RIGHT_TREE = vowelled(Reference(37, 64, 64))
TEXT = f"""﴿{TREE}﴾ [الدخان: 43]
﴿{WRONG_TREE}﴾

﴿قُلْ هُوَ ٱللَّهُ أَحَدٌ﴾ (112:1) <script>document.title = "run"</script>
﴿إنما يخشى اللهُ من عباده العلماء﴾ ﴿وقيل للأرض ابلعي الماء وللسماء أقلعي﴾
"Indeed, Allah is with the patient" (2:153)"""


def test_each_finding_has_its_line_and_the_right_words(tmp_path, no_data):
    done = cli("quotes", given := write(tmp_path / "essay.txt", TEXT))
    lines = done.out.replace(f"{given}:", "").splitlines()
    assert done.code == 0 and lines[:7] == [
        f'1: wrong reference: "{TREE}"',
        "    It cites 44:43, but the words are in 37:64.",
        f"    37:64 ﴿{RIGHT_TREE}﴾ [الصافات: 64]",
        f'2: misquote: "{WRONG_TREE}"',
        '    It has "تنبت" for "تخرج".',
        f"    37:64 ﴿{RIGHT_TREE}﴾ [الصافات: 64]",
        '4: right: "قُلْ هُوَ ٱللَّهُ أَحَدٌ" is 112:1 [الإخلاص: 1]',
    ]
    assert all(
        words in done.out for words in ("vowels differ from Hafs", "As a guess", "It is a translation")
    )
    assert lines[-2] == (
        "5 distinct quotes: 3 right, 1 misquoted, 1 not in the Qur'an. Misquote rate: 40.0%. "
        "1 reference without a quote. 3 references, 1 wrong. "
        "1 quote with the right words but other vowels than Hafs."
    )


def test_json_has_a_line_for_each_file(tmp_path):
    text, essay = cli("quotes", write(tmp_path / "essay.txt", TEXT), ESSAY, "--format", "json").json
    assert (text["wrong_vowels"], text["quotes"][4]["resembles"]["reference"]) == (1, "11:44")
    assert [(one["line"], one["kind"]) for one in text["unchecked"]] == [(6, "translation")]
    assert [(q["line"], q["how"], q["cited"], q["fits"]) for q in essay["quotes"]] == [
        (2, "respelt", "65:3", True),
        (2, "exact", "3:122", True),
        (3, "misquoted", "13:11", True),
        (4, "exact", "8:51", False),
    ]
    assert [one["kind"] for one in essay["unchecked"]] == ["hadith"]


@pytest.mark.parametrize(
    ("text", "code"),
    [(f"﴿{TREE}﴾ (37:64)", 0), (f"﴿{WRONG_TREE}﴾", 1), (f"﴿{TREE}﴾ (37:6)", 1), ("﴿إِيَّاكِ نَعْبُدُ﴾", 1)],
)
def test_strict_fails_on_any_finding(tmp_path, text, code):
    assert cli("quotes", write(tmp_path / "essay.txt", text), "--strict").code == code


def test_standard_input():
    command = [sys.executable, "-m", "qrcd_eval", "quotes", "--format", "json"]
    report = json.loads(subprocess.run(command, input=TEXT.encode(), capture_output=True, check=True).stdout)
    assert (report["file"], report["total"]) == ("<stdin>", 5)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("old.txt", f"{{{TREE}}}".encode("cp1256"), "--encoding cp1256"),
        ("deep.json", json.dumps([{"id": 1, "data": {"essay": TREE}}]).encode(), "--reply-field"),
        ("aside.json", json.dumps([{"id": 1, "text": "A title", "ar": [TREE]}]).encode(), "--reply-field"),
        ("empty.txt", b"", "it is empty"),
        ("paper.pdf", b"%PDF-1.7", "save it as .docx"),
        ("cut.docx", ESSAY.read_bytes()[:900], "no Word file"),
    ],
    ids=["cp1256", "json", "aside", "empty", "pdf", "docx"],
)
def test_a_file_that_cannot_be_read_is_an_error_and_the_others_are_checked(tmp_path, name, content, words):
    done = cli("quotes", write(tmp_path / name, content), ESSAY)
    assert done.code == 1 and words in done.err and "fix" not in done.err and "4 distinct quotes" in done.out


def test_an_encoding_applies_only_where_it_is_needed(tmp_path):
    files = [
        write(tmp_path / f"{one}.txt", f"{{{TREE}}}".encode(one)) for one in ("cp1256", "utf-8", "utf-16")
    ]
    assert [
        one["exact"] for one in cli("quotes", *files, "--encoding", "cp1256", "--format", "json").json
    ] == [1] * 3


def test_replies_are_read_without_their_reasoning(tmp_path):
    reply = f"<think>﴿{INVENTED}﴾</think> ﴿{TREE}﴾"
    given = write(tmp_path / "in.json", [{"id": "a", "response": reply}, {"id": "b", "error": "timeout"}])
    done = cli("quotes", given, "--format", "json")
    (report,) = done.json
    assert [report[key] for key in ("total", "misquote_rate", "texts", "failed")] == [1, 0, 2, 1]
    (quote,) = report["quotes"]
    assert (quote["id"], reply[slice(*quote["characters"])]) == ("a", TREE)
    place = {"reference": "37:64", "text": TREE, "characters": [0, 28], "tokens": [0, 5]}
    assert quote["places"] == [place | {"vowelled": RIGHT_TREE, "sura": "الصافات"}]
    assert "b: the request failed" in done.err


def test_the_page_is_never_written_over_an_input(tmp_path):
    given = write(tmp_path / "essay.txt", TEXT)
    assert cli("quotes", given, "--html", given).code == 1 and given.read_text("utf-8") == TEXT


def test_the_page_in_a_browser(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        unavailable("needs playwright, and chromium on the PATH")
    from axe_playwright_python.base import AXE_SCRIPT
    from playwright.sync_api import sync_playwright

    cli("quotes", write(tmp_path / "essay.txt", TEXT), "--html", tmp_path / "page.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        marks = page.locator(".row > p").evaluate_all(
            "all => all.map(p => [...p.childNodes].filter(n => n.nodeName != 'SUP').map(n => n.textContent))"
        )
        assert ["".join(pieces) for pieces in marks] == [line for line in TEXT.splitlines() if line]
        assert page.title() != "run" and page.locator("mark.wrong").count() == 4
        row = page.locator(".row").nth(1)
        mark, remark = row.locator("mark"), row.locator(".remark")
        assert mark.inner_text() == WRONG_TREE and RIGHT_TREE in remark.inner_text()
        assert mark.evaluate("mark => getComputedStyle(mark).direction") == "rtl"
        beside, words = remark.bounding_box(), mark.bounding_box()
        assert beside["x"] + beside["width"] < words["x"] and abs(beside["y"] - words["y"]) < 30
        page.evaluate(AXE_SCRIPT)
        for width, scheme in (1280, "light"), (360, "dark"):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            faults = page.evaluate("axe.run({preload: false}).then(result => result.violations)")
            assert [one["id"] for one in faults if one["impact"] in ("serious", "critical")] == []
