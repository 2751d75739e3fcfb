"""`locate`. Misquotes are altered on purpose."""

import pickle
import random

import pytest

from qrcd_eval import locate
from tests.support import reference_file

TREE = "إنها شجرة تخرج في أصل الجحيم"  # 37:64
WRONG_TREE = "إنها شجرة تنبت في أصل الجحيم"
INVENTED = "واصبروا على العلم فإن الحاسوب مفتاح الرزق"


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


def test_words_that_come_near_no_verse_get_a_guess():
    location = locate("وقيل للأرض ابلعي الماء وللسماء أقلعي")
    assert (location.how, location.resembles.reference) == ("not_in_quran", "11:44")
    assert locate(TREE).resembles is locate(WRONG_TREE).resembles is locate("plain English").resembles is None


@pytest.mark.parametrize(
    "quote",
    ["فإن جاؤك فاحكم بينهم", "فسئلوا أهل الذكر", "إنا برآؤا منكم", "الحمد ﷲ رب العالمين", "بأيكم المفتون"],
)
def test_the_spellings_of_printed_books(quote):
    assert locate(quote).how == "respelt"
