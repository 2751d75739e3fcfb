from qrcd_eval import align, locate
from qrcd_eval.quotes.counts import QuoteCounts

TREE = "إنها شجرة تخرج في أصل الجحيم"
WRONG_TREE = "إنها شجرة تنبت في أصل الجحيم"
INVENTED = "واصبروا على العلم فإن الحاسوب مفتاح الرزق"


def test_a_repeat_in_any_spelling_does_not_dilute_the_rate():
    quotes = [TREE, TREE, "إِنَّهَا شَجَرَةٌۭ تَخْرُجُ فِىٓ أَصْلِ ٱلْجَحِيمِ", WRONG_TREE, f"{WRONG_TREE}."]
    counts = QuoteCounts.of((quote, locate(quote)) for quote in quotes)
    assert (counts, counts.misquote_rate) == (QuoteCounts(exact=1, misquoted=1), 0.5)


def test_the_rate_is_the_same_with_a_passage_and_without():
    quotes = [TREE, WRONG_TREE, INVENTED, "قل هو الله أحد"]
    inside = QuoteCounts.of((quote, align(TREE, quote)) for quote in quotes)
    assert inside == QuoteCounts(exact=1, not_in_passage=1, misquoted=1, not_in_quran=1)
    assert inside.misquote_rate == QuoteCounts.of((q, locate(q)) for q in quotes).misquote_rate == 0.5


def test_counts_add_up_and_say_only_what_occurred():
    assert str(QuoteCounts(exact=2, misquoted=1) + QuoteCounts(respelt=1, failed=2)) == (
        "4 distinct quotes: 3 right, 1 misquoted. Misquote rate: 25.0%. Replies: 2 failed or cut off."
    )
    assert (str(QuoteCounts()), QuoteCounts().misquote_rate) == ("No quotes.", None)
