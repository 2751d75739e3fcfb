"""`locate`, `find_quotes` and the `quotes` command. Misquotes are altered on purpose."""

import json
import pickle
import random

import pytest

from qrcd_eval import QrcdError, find_quotes, locate
from tests.support import cli, reference_file, write

pytestmark = pytest.mark.usefixtures("quran")
TREE = "إنها شجرة تخرج في أصل الجحيم"  # 37:64
WRONG_TREE = "إنها شجرة تنبت في أصل الجحيم"
INVENTED = "واصبروا على العلم فإن الحاسوب مفتاح الرزق"


def found(text):
    quotes = find_quotes(text)
    assert all(text[slice(*quote.characters)] == quote.text for quote in quotes)
    return [(quote.text, quote.alignment.how, quote.alignment.reference) for quote in quotes]


@pytest.mark.parametrize(
    ("quote", "how", "references"),
    [
        (TREE, "exact", ["37:64"]),
        (TREE.replace("أ", "ا\u0654"), "exact", ["37:64"]),  # decomposed, as macOS may save it
        ("أَصْلِ ٱلْجَحِيمِ ۝٦٤ طَلْعُهَا كَأَنَّهُۥ", "respelt", ["37:64-65"]),
        ("تَنَزَّلُ الۡمَلٰٓٮِٕكَةُ وَالرُّوۡحُ", "respelt", ["97:4"]),
        ("فكيف كان عذابي ونذر", "exact", ["54:16", "54:21", "54:30", "54:18"]),  # whole verses first
        ("إنها شجرة تخرج ... رءوس الشياطين", "respelt", ["37:64-65"]),
        (INVENTED, "not_in_quran", []),
        ("", "not_in_quran", []),
    ],
)
def test_a_quote_is_located(quote, how, references):
    location = locate(quote)
    assert (location.how, [place.reference for place in location.places]) == (how, references)
    assert pickle.loads(pickle.dumps(location)) == location


def test_a_place_counts_in_its_verses():
    place = locate("أصل الجحيم طلعها").places[0]
    assert (place.text, place.characters, place.tokens) == ("أصل الجحيم . طلعها", (18, 36), (4, 7))


def test_a_misquote_has_its_nearest_verse_and_the_words_that_differ():
    location = locate(WRONG_TREE)
    assert not location and location.how == "misquoted"
    assert (location.nearest.reference, location.differences) == ("37:64", (("تنبت", "تخرج"),))


def test_no_quote_runs_from_one_sura_into_the_next():
    assert not locate("ولم يكن له كفوا أحد قل أعوذ برب الفلق")


def test_uthmani_verses_are_found_where_they_stand():
    lines = reference_file("quotes/tanzil-uthmani.txt").read_text("utf-8").splitlines()
    for sura, verse, text in random.Random(0).sample([line.split("|") for line in lines if "|" in line], 300):
        assert f"{sura}:{verse}" in [place.reference for place in locate(text).places]


def test_what_is_too_long_is_refused():
    with pytest.raises(QrcdError, match="over 500 words"):
        locate(f"{TREE} " * 90)
    with pytest.raises(QrcdError, match="over 2,000,000 characters"):
        find_quotes("a" * 2_000_001)


@pytest.mark.parametrize(
    "text",
    [
        f"قال تعالى: ﴿{TREE}﴾ وهذا وصفها.",
        f'The verse says "{TREE}", which means a tree.',
        f"وصفها القرآن فقال {TREE} وهذا من التخويف",
        f"قال تعالى: {{{TREE}}}",
        f"تفسير قوله تعالى: {TREE}, السؤال: ما معناها؟",
        json.dumps({"answers": [TREE], "sources": []}, ensure_ascii=False),
    ],
)
def test_a_true_quote_is_found_with_or_without_marks(text):
    assert found(text) == [(TREE, "exact", "37:64")]


def test_offsets_count_in_the_text_as_json_escaped_it():
    text = json.dumps({"reason": "سبب\n", "answers": [f"﴿{TREE}﴾"]})
    (quote,) = find_quotes(text)
    assert quote.text == json.loads(f'"{text[slice(*quote.characters)]}"') == TREE


@pytest.mark.parametrize(
    ("text", "quote", "how"),
    [
        (f"﴿{INVENTED}﴾", INVENTED, "not_in_quran"),
        (f'قال الله تعالى: "{INVENTED}"', INVENTED, "not_in_quran"),
        (f'"{INVENTED}" (القرآن الكريم، سورة لقمان: 13)', INVENTED, "not_in_quran"),
        (f'وصفت بأنها "{WRONG_TREE}"', WRONG_TREE, "misquoted"),
        (f"قال تعالى: {WRONG_TREE}.", WRONG_TREE, "misquoted"),
    ],
)
def test_a_wrong_quote_is_found_where_it_is_offered_as_one(text, quote, how):
    assert found(text) == [(quote, how, None)]


@pytest.mark.parametrize(
    "text",
    [
        "بسم الله الرحمن الرحيم. الحمد لله رب العالمين، وبعد: سنلتقي غدا إن شاء الله.",
        "إنا لله وإنا إليه راجعون، توفي جارنا أمس.",
        "يجب الإيمان بالله واليوم الآخر، والله على كل شيء قدير",
        'قال رسول الله صلى الله عليه وسلم: "إنما الأعمال بالنيات وإنما لكل امرئ ما نوى"',
        f'قال صديقي: "{INVENTED}"',
        'قال الله تعالى: "ولقد أرسل',
        "ضاع بيتهم وما كان لهم من متاع",  # four of the Qur'an's commonest words
        "الموعد 10:30، ولبث نوح 950 سنة.",
    ],
)
def test_what_is_no_quote(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("written", "cited", "fits"),
    [
        ("(الصافات: 62-66)", "37:62-66", True),
        ("[الصافات:\u00a064]", "37:64", True),
        ("[37:64]", "37:64", True),
        ("(الآية ٦٤ من سورة الصافات)", "37:64", True),
        ("(As-Saffat 64)", "37:64", True),
        ("(سورة الصافات)", "37", True),
        ("(الصافات: 65)", "37:65", False),
        ("(الصافات: 60-63)", "37:60-63", False),
        ("(الدخان 43)", "44:43", False),
        ("(الصافات: 64-640)", "37:64-640", False),
    ],
)
def test_a_reference_is_checked_against_its_quote(written, cited, fits):
    (quote,) = find_quotes(f"﴿{TREE}﴾ {written}")
    assert (quote.cited, quote.fits, quote.alignment.reference) == (cited, fits, "37:64")


def test_a_reference_picks_among_equal_places():
    assert found("﴿فكيف كان عذابي ونذر﴾ [القمر: 21]")[0][2] == "54:21"


def test_references_that_stand_alone():
    assert found("انظر الصافات: 62-66، والدخان 43، وكذلك 37:64 و(2:300).") == [
        ("الصافات: 62-66", "cited", "37:62-66"),
        ("والدخان 43", "cited", "44:43"),
        ("37:64", "cited", "37:64"),
        ("2:300", "cited", None),
    ]


def test_the_labelled_replies_of_islamiceval():
    lines = reference_file("quotes/islamiceval-2025-dev.jsonl").read_text("utf-8").splitlines()
    true, invented = [], []
    for record in map(json.loads, lines):
        placed = [
            q.characters for q in find_quotes(record["response"]) if q.alignment.how in ("exact", "respelt")
        ]
        for span in record["spans"]:
            start, end = span["start"], span["end"]
            shared = sum(max(min(end, last) - max(start, first), 0) for first, last in placed)
            if span["label"] == "CorrectAyah" and len(record["response"][start:end].split()) >= 4:
                true.append(2 * shared >= end - start)
            elif span["label"] == "WrongAyah" and span["correction"] == "خطأ":
                invented.append(shared > 0)
    assert sum(true) >= 0.95 * len(true) > 250 and sum(invented) <= 0.02 * len(invented) > 1


def test_the_command_shows_each_quote_and_the_rate(tmp_path):
    text = f"﴿{TREE}﴾ [الدخان: 43]\n﴿{WRONG_TREE}﴾\n﴿{INVENTED}﴾\n﴿قُلْ هُوَ ٱللَّهُ أَحَدٌ﴾ (112:1)\nانظر (2:255)."
    done = cli("quotes", write(tmp_path / "essay.txt", text))
    assert done.code == 0 and done.out.splitlines()[:2] == [
        f'character 1: "{TREE}" is exact, at 37:64; its reference, 44:43, does not fit',
        f'character 45: "{WRONG_TREE}" is a misquote: "تنبت" for "تخرج"; nearest to 37:64',
    ]
    assert done.out.splitlines()[-2:] == [
        "4 quotes: 1 exact, 1 respelt, 1 misquoted, 1 not in the Qur'an. "
        "Misquote rate, of the last two: 50.0%. 3 references, 1 wrong.",
        "Only the wording is compared, not the vowels. Hadith is not known here, and is not checked.",
    ]


def test_the_command_takes_replies_and_leaves_out_their_reasoning(tmp_path):
    reply = f"<think>﴿{INVENTED}﴾</think> ﴿{TREE}﴾"
    given = write(tmp_path / "in.json", [{"id": "a", "response": reply}, {"id": "b", "error": "timeout"}])
    done = cli("quotes", given, "--format", "json")
    (report,) = done.json
    assert [report[key] for key in ("total", "misquote_rate", "texts", "failed")] == [1, 0, 2, 1]
    (quote,) = report["quotes"]
    assert (quote["id"], reply[slice(*quote["characters"])]) == ("a", TREE)
    assert quote["places"] == [{"reference": "37:64", "text": TREE, "characters": [0, 28], "tokens": [0, 5]}]
    assert "b: the request failed" in done.err
