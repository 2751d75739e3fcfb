"""Verses are from Tanzil's texts (https://tanzil.net, CC BY 3.0). Misquotes are altered on purpose."""

import pickle
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrcd_eval import Pair, align
from tests.support import QADR, SAMPLE, data_file, reference_file, spaced

NIGHT = SAMPLE.pairs[QADR]


def passage(text):
    return Pair("1:1-1_1", text, "ما هو؟")


def test_a_place_has_the_passages_text_and_both_kinds_of_position():
    found = align(passage(spaced(QADR)), "أَلْفِ شَهْرٍ")
    assert found and (found.how, found.text, found.tokens, found.reason) == (
        "respelt",
        "ألف شهر",
        (16, 17),
        None,
    )
    assert spaced(QADR)[slice(*found.characters)] == "ألف شهر"
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("quote", "own"),
    [
        ("ٱلصَّلَوٰةَ", "الصلاة"),
        ("ٱلْقُرْءَانُ", "القرآن"),
        ("وَٱلْمُنَٰفِقِينَ", "والمنافقين"),
        ("يَـٰٓأَيُّهَا", "يا أيها"),
        ("يَبْنَؤُمَّ", "يا ابن أم"),
        ("ٱلۡأٓخِرَةِ", "الآخرة"),  # as the King Fahd Complex encodes it
        ("ذَ ٰ\u2060لِكَ ٱلۡكِتَـٰبُ", "ذلك الكتاب"),
        ("اٰمَنُوا الصَّلٰوةَ", "آمنوا الصلاة"),  # as South Asian prints do
        ("یٰقَوْمِ یَوْمَ الْقِیٰمَۃِ", "يا قوم يوم القيامة"),
        ("فَاُولٰٓءِکَ عَلٰٓی بِاٰیٰتِنَا", "فأولئك على بآياتنا"),
        ("ءَاَنۡتُمۡ رَاٰ التَّوۡرٰٮةَ الرِّبٰوا", "أأنتم رأى التوراة الربا"),
        ("ﺍﻟﺼﻼﺓ", "الصلاة"),
        ("جاؤوا", "جاءوا"),
        ("جاؤا", "جاءوا"),
        ("رؤوف", "رءوف"),
        ("مسؤولا", "مسئولا"),
        ("شئ", "شيء"),
        ("امرىء", "امرئ"),
        ("عيسى بن مريم", "عيسى ابن مريم"),
        ("أئذا", "أإذا"),
        ("إسحق", "إسحاق"),
        ("السموات", "السماوات"),
        ("داود", "داوود"),
        ("الزنى", "الزنا"),
        ("آمنو", "آمنوا"),
        ("غفورا رحيم", "غفورا رحيما"),
        ("رحمة الله", "رحمت الله"),
        ("أيها المؤمنون", "أيه المؤمنون"),
        ("ثلاثمائة", "ثلاث مائة"),
        ("أن لا تعبدوا", "ألا تعبدوا"),
        ("ألا إله", "أن لا إله"),
        ("و الله", "والله"),
        ("ان الله علي كل شىء قدير", "إن الله على كل شيء قدير"),
        ("ذلك الكتب والصلوة", "ذلك الكتاب والصلاة"),  # Uthmani without its marks
    ],
)
def test_spellings(quote, own):
    found = align(passage(f"قل {own} حقا."), quote)
    assert (found.how, found.text) == ("respelt", own)


@pytest.mark.parametrize(
    "mark", [" * ", "، ", " (178) ", " (١٨) ", " ۝٤١ ", "﴾ ﴿", " ﴿٣﴾ ", " ۚ ", "\n", "3", " "]
)
def test_any_mark_may_stand_between_verses(mark):
    found = align(NIGHT, f"﴿خير من ألف شهر{mark}تنزل الملائكة﴾")
    assert (found.how, found.text) == ("exact", "خير من ألف شهر. تنزل الملائكة")


@pytest.mark.parametrize(
    "quote",
    [
        "بسم الله الرحمن الرحيم إنا أنزلناه في ليلة القدر",
        "قال تعالى: «إنا أنزلناه في ليلة القدر» صدق الله العظيم",
        "إنا أنزلناه في ليلة القدر [القدر: 1]",
        "إنا أنزلناه في ليلة القدر (سورة القدر، الآية ١)",
        "إنا أنزلناه في ليلة القدر - سورة القدر: 1",
        "إنا أنزلناه في ليلة القدر (Al-Qadr 97:1)",
        "إنا ... ليلة القدر",
        "… إنا أنزلناه (…) القدر…",
    ],
)
def test_what_stands_around_a_quote(quote):
    assert align(NIGHT, quote).text == "إنا أنزلناه في ليلة القدر"


def test_an_ellipsis_needs_its_parts_in_order():
    assert align(NIGHT, "ليلة القدر ... شهر").text == "ليلة القدر خير من ألف شهر"
    assert not align(NIGHT, "مطلع الفجر ... إنا أنزلناه")


@pytest.mark.parametrize(
    ("text", "quote", "own"),
    [
        (NIGHT.passage, "لا", None),
        (NIGHT.passage, "هرت", None),
        (NIGHT.passage, "الروح فيها", "الروح فيها"),
        (NIGHT.passage, "تنزل الملائ", "تنزل الملائ"),
        (NIGHT.passage, "زلناه فى ليلة الق", "زلناه في ليلة الق"),
        ("ذلك كتاب مبين", "تاب", None),
        ("قالوا سلاما", "قال", None),
        ("إن الإنسان خلق هلوعا", "إن خلق هلوعا", None),
        ("وكلبهم باسط", "كلب", "كلب"),
        ("وَالرُّوحُ فِيهَا", "الروح", "الرُّوحُ"),
    ],
)
def test_parts_of_words(text, quote, own):
    assert align(passage(text), quote).text == own


def test_whole_words_come_first_and_whole_verses_before_them():
    assert align(passage("والله يعلم ولا يعلم الغيب إلا الله"), "الله").tokens == (6, 6)
    found = align(passage("بسم الله الرحمن الرحيم. الرحمن الرحيم."), "الرحمن الرحيم")
    assert [place.tokens for place in found.places] == [(4, 5), (2, 3)]


@pytest.mark.parametrize(
    ("text", "quote", "differences"),
    [
        ("أفإن مات أو قتل. وكأين من نبي قاتل معه", "من نبي قتل معه", [("قتل", "قاتل")]),
        ("أفإن مات أو قتل. وكأين من نبي قاتل معه", "مَّاتَ أَوْ قَـٰتَلَ", [("قَـٰتَلَ", "قتل")]),
        ("مالك يوم الدين", "مَلِكِ يَوْمِ ٱلدِّينِ", [("مَلِكِ", "مالك")]),
        ("واعلموا أن الله غفور", "واعلموا إن الله غفور", [("إن", "أن")]),
        ("ثم إلى ربهم", "ثُمَّ إِلَّآ رَبِّهِمْ", [("إِلَّآ", "إلى")]),
        ("بما أتاهم الله", "بِمَآ ءَاتَىٰهُمُ ٱللَّهُ", [("ءَاتَىٰهُمُ", "أتاهم")]),
        ("ثم سئلوا الفتنة", "ثم سألوا الفتنة", [("سألوا", "سئلوا")]),
        ("والله بما تعملون بصير", "والله بما يعملون بصير", [("يعملون", "تعملون")]),
        ("وما أنزل إليكم", "وما أنزل إليك", [("إليك", "إليكم")]),
        ("وهم خالدون فيها", "وهم خالدون فيه", [("فيه", "فيها")]),
        ("إن الله لا يحب المعتدين", "إن الله يحب المعتدين", [("", "لا")]),
        ("ولبثوا في كهفهم", "لبثوا حقا في كهفهم", [("حقا", "")]),
        ("يا أيها الناس اتقوا ربكم", "يَـٰٓأَيُّهَا ٱلنَّاسُ ٱعْبُدُوا۟ رَبَّكُمُ", [("ٱعْبُدُوا۟", "اتقوا")]),
        ("ولد في عام 1922", "ولد في عام 1923", [("1923", "1922")]),
    ],
)
def test_a_misquote_is_reported_and_not_placed(text, quote, differences):
    found = align(passage(text), quote)
    assert not found and (found.how, found.text, found.places) == ("misquoted", None, ())
    assert list(found.differences) == differences and found.nearest.text in text


def test_a_misquote_has_half_of_its_letters_in_the_passage():
    assert align(NIGHT, "ليلة القدر حاسوب سريع").how == "misquoted"  # 9 of 18
    assert align(NIGHT, "ليلة القدر حاسوب محمول").how == "not_in_passage"  # 9 of 19


def test_the_reason_names_the_words():
    found = align(NIGHT, "ليلة القدر أفضل من ألف عام")
    assert found.reason == 'a misquote: "أفضل" for "خير", "عام" for "شهر"'
    assert found.nearest.text == "ليلة القدر خير من ألف شهر"
    assert align(NIGHT, "شهر رمضان الذي أنزل فيه القرآن").reason == "not in the passage"


@given(st.text(st.sampled_from("ليةاقدر .ٰٔـۦً…(1)\ud800") | st.characters(), max_size=30), st.booleans())
def test_any_text_gets_an_outcome(text, in_itself):
    pair = passage(text) if in_itself else NIGHT
    found = align(pair, text)
    assert bool(found) == (found.reason is None)
    assert all(place.text and pair.passage[slice(*place.characters)] == place.text for place in found.places)


@pytest.fixture(scope="module")
def verses():
    """Each verse's passage and own words, by its sura and number."""
    found = {}
    for line in data_file("QQA23_TaskA_QPC_v1.1.tsv").read_text("utf-8").splitlines():
        name, text = line.split("\t")
        sura, first, _ = re.split("[:-]", name)
        for number, verse in enumerate(text.rstrip(". ").split(". "), int(first)):
            found[sura, str(number)] = passage(text), verse.strip()
    return found


INDOPAK = [
    *(("ـ(?!َ?ٔ)", ""), ("ٱ", "ا"), ("(?:ء|ـ)(?:َٔ?|َٔ)ا", "اٰ"), ("[أإ]", "ا"), ("ئِ", "ٮِٕ"), ("۟", "")),
    *(("َ?ىٰ(ٓ?)(?= |$)", r"ٰ\1ى"), ("َ?ىٰ", "ٰٮ"), ("َوٰ(?=ة|ا)", "ٰو"), ("َ(ّ?)ٰ", r"\1ٰ")),
    *(("ُ?ۥ", "ٗ"), ("ِ?[ۦۧ]", "ٖ"), ("ْ", "ۡ"), ("اٰ?ٓ(?= |$)", "اۤ"), ("ك(?=ِ)", "ڪ"), (" ۖ", "ؕ")),
]
"""How the prints of South Asia differ from Tanzil's Uthmani text."""


@pytest.mark.parametrize(
    ("name", "changes", "missed"), [("simple", [], 0), ("uthmani", [], 0), ("uthmani", INDOPAK, 14)]
)
def test_every_verse_lands_on_its_own_words(verses, name, changes, missed):
    text = reference_file(f"quotes/tanzil-{name}.txt").read_text("utf-8")
    for pattern, replacement in changes:
        text = re.sub(pattern, replacement, text, flags=re.M)
    written = {tuple(line.split("|")[:2]): line.split("|")[2] for line in text.splitlines() if "|" in line}
    assert len(written) == len(verses) == 6236
    lost = [key for key, (pair, own) in verses.items() if align(pair, written[key]).text != own]
    assert len(lost) <= missed, lost


def test_no_altered_verse_is_placed(verses):
    chance, listed = random.Random(0), [entry for entry in verses.values() if entry[1].count(" ") > 3]
    for pair, verse in chance.sample(listed, 500):
        words, other = verse.split(), chance.choice(listed)[1]
        at = chance.randrange(1, len(words) - 1)
        for middle in ([], [chance.choice(other.split())], [f"و{words[at]}"]):
            quote = " ".join([*words[:at], *middle, *words[at + 1 :]])
            assert bool(align(pair, quote)) == (quote in pair.passage), quote
