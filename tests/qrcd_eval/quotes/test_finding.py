"""`find_quotes`. Misquotes are altered on purpose."""

import json
import random
from pathlib import Path

import pytest

from qrcd_eval import QrcdError, find_quotes, locate
from qrcd_eval.quotes.finding import read_quotes
from qrcd_eval.quran.text import Reference, load_quran, vowelled_tokens
from tests.qrcd_eval.quotes.forms import MARKS, REFERENCES, fault, spellings
from tests.support import reference_file

CASES = [json.loads(line) for line in (Path(__file__).parent / "texts.jsonl").read_text("utf-8").splitlines()]
TREE = "إنها شجرة تخرج في أصل الجحيم"  # 37:64
WRONG_TREE = "إنها شجرة تنبت في أصل الجحيم"
INVENTED = "واصبروا على العلم فإن الحاسوب مفتاح الرزق"


def found(text):
    quotes = find_quotes(text)
    assert all(text[slice(*quote.characters)] == quote.text for quote in quotes)
    return [(quote.text, quote.alignment.how, quote.alignment.reference) for quote in quotes]


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_texts_as_people_write_them(case):
    quotes = find_quotes(case["text"])
    quoted = [quote.alignment for quote in quotes if quote.alignment.how != "cited"]
    nearest = next((one.nearest for one in quoted if one.nearest), None)
    got = {
        "faulty": sum(not one for one in quoted),
        "references": sum(quote.fits is not None for quote in quotes),
        "wrong_references": sum(quote.fits is False for quote in quotes),
        "wrong_vowels": sum(bool(quote.vowels) for quote in quotes),
        "nearest": nearest and nearest.reference,
        "ends": nearest and nearest.text.split()[-1],
    }
    wanted = {"wrong_vowels": 0} | {key: value for key, value in case.items() if key in got}
    assert {key: got[key] for key in wanted} == wanted
    assert set(case["placed"]) <= {place.reference for one in quoted for place in one.places}


def test_any_verse_in_any_usual_form_is_one_whole_quote():
    chance, verses = random.Random(0), spellings(reference_file("quotes/tanzil-uthmani.txt"))
    lone_words = [verse for verse, spelt in verses.items() if " " not in spelt[0]]
    for verse in [*lone_words, *chance.sample(list(verses), 200)]:
        for spelt in verses[verse]:
            assert fault(verse, spelt, chance.choice(MARKS), chance.choice(REFERENCES)) is None


def test_any_changed_vowel_is_named():
    chance = random.Random(0)
    for sura, number, _ in chance.sample(list(load_quran()), 150):
        *words, _ = vowelled_tokens(Reference(sura, number, number))
        at = chance.choice([at for at, word in enumerate(words) if "\u064e" in word] or [0])
        right, words[at] = words[at], words[at].replace("\u064e", "\u064f", 1)
        (quote,) = find_quotes(f"﴿{' '.join(words)}﴾ ({sura}:{number})")
        if quote.alignment and right != words[at]:
            assert [(a.split()[0], b) for a, b in quote.vowels] == [(words[at].split()[0], right.split()[0])]
        assert quote.is_faulty == (right != words[at])


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('Allah says: "Indeed, Allah is with the patient" (2:153), (see above).', ["translation"]),
        ("قال النبي ﷺ: ((اعقلها وتوكل)) (رواه الترمذي)", ["hadith"]),
        ("قال تعالى: ﴿ﭑ ﭒ ﭓ ﭔ ﭕ﴾", ["glyphs"]),
        ('He said "good morning to you" and left.', []),
    ],
)
def test_what_is_not_checked_is_named_and_is_no_fault(text, kinds):
    quotes, unchecked = read_quotes(text)
    assert [one.kind for one in unchecked] == kinds and not any(quote.is_faulty for quote in quotes)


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
        (f'ما معنى قوله تعالى: "{INVENTED}"؟', INVENTED, "not_in_quran"),
        (f'معنى قوله تعالى: "{INVENTED}" أن نتعلم.', INVENTED, "not_in_quran"),
        (f"تفسير قوله تعالى: ﴿{INVENTED}﴾", INVENTED, "not_in_quran"),
        (f'تفسير قوله تعالى: "{WRONG_TREE}"', WRONG_TREE, "misquoted"),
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
        'معنى قوله تعالى: "أن الصلاة فرض له وقت معلوم".',
        'ومعنى قوله تعالى في هذه الآية: "أن الله لا يحمل أحدا فوق طاقته".',
        "والمراد بقوله تعالى: «أن الصلاة فرض له وقت معلوم»",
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
        ("(الآية الرابعة والستون من سورة الصافات)", "37:64", True),
        ("(سورة الصافات، الآية الرابعة والستين)", "37:64", True),
        ("(الآية الحادية عشرة من سورة الصافات)", "37:11", False),
        ("(الآية الرابعة والستين بعد المائة من سورة الصافات)", "37:164", False),
        ("(الصافات: 65)", "37:65", False),
        ("(الصافات: 60-63)", "37:60-63", False),
        ("(الدخان 43)", "44:43", False),
        ("(الصافات: 64-640)", "37:64-640", False),
    ],
)
def test_a_reference_is_checked_against_its_quote(written, cited, fits):
    (quote,) = find_quotes(f"﴿{TREE}﴾ {written}")
    assert (quote.cited, quote.fits, quote.alignment.reference) == (cited, fits, "37:64")


@pytest.mark.parametrize(
    ("lead", "cited", "fits"),
    [
        ("جاء في الآية الخامسة من سورة البقرة", "2:5", False),
        ("جاء في الآيةِ الثالثةِ والأربعينَ من سورة البقرة", "2:43", True),
        ("وفي الآية الثانية", None, None),  # of those that the writer quotes
        ("من الآية الأربعين إلى الآية الخمسين من سورة البقرة", "2", True),
    ],
)
def test_a_verse_number_in_words(lead, cited, fits):
    (quote,) = find_quotes(f"{lead}: ﴿وأقيموا الصلاة وآتوا الزكاة واركعوا مع الراكعين﴾")
    assert (quote.cited, quote.fits) == (cited, fits)


@pytest.mark.parametrize(("reference", "fits"), [("[الصافات: 64].", True), ("(الصافات: 65)", False)])
@pytest.mark.parametrize(
    "text",
    [
        f"﴿{TREE}﴾ (أي منبتها في قعر النار)",
        f"﴿{TREE}﴾ (منبتها في قعر النار)",
        f"﴿{TREE}﴾ «والمعنى: خلقها رب السماوات والأرض هناك»",
        f'"{TREE}" [يعني شجرة الزقوم]',
        f"({TREE})، (أي: شجرة الزقوم)",
        f"قال تعالى: {TREE} (أي شجرة الزقوم)",
    ],
)
def test_a_gloss_leaves_the_reference_to_its_verse(text, reference, fits):
    (quote,) = find_quotes(f"{text} {reference}")
    assert (quote.text, quote.fits) == (TREE, fits)


def test_a_second_quote_is_no_gloss():
    quotes = find_quotes(f"﴿{TREE}﴾ (أي الفريقين خير مقاما) [مريم: 73]")
    assert [(quote.alignment.reference, quote.fits) for quote in quotes] == [("37:64", None), ("19:73", True)]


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


@pytest.mark.parametrize("lead", ["كان الإسراء", "قال تعالى:"])
@pytest.mark.parametrize("tail", ["كما في الآية 1", "كما ذكرت الآية الأولى"])
def test_the_writers_words_before_a_reference_are_no_misquote(lead, tail):
    words = "من المسجد الحرام إلى المسجد الأقصى"
    quotes = find_quotes(f"{lead} {words}، {tail} من سورة الإسراء.")
    assert quotes[0].text == words and not any(quote.is_faulty for quote in quotes)
