"""The span reader's clues, and its choice of answers from given probabilities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baselines.reader.choice import best_ranking, choose_answers, f1_table
from baselines.reader.clues import find_clues
from baselines.reader.features import WORD, Encoded, Window
from baselines.reader.predictions import as_run
from qrcd_eval import load_gold, load_segmenter, score
from qrcd_eval.registry import EDITIONS
from tests.baselines.support import pair_with
from tests.support import QADR, SAMPLE, gold_record, ranked, spaced, write_gold

PASSAGE = spaced(QADR)
WORDS = PASSAGE.split()


def text(first, last):
    return " ".join(WORDS[first : last + 1])


def prediction(beliefs, edition="2022", none=0.0):
    words = [match.span() for match in WORD.finditer(PASSAGE)]
    tokens = {at: at for at in range(len(words))}
    encoded = Encoded(pair_with(PASSAGE), words, [Window({}, tokens, tokens, (0,), (0,))], [])
    table = np.zeros((len(words), len(words)), dtype=np.float32)
    for span, probability in beliefs.items():
        table[span] = probability
    return choose_answers(encoded, np.append(table, np.float32(none)), EDITIONS[edition])


@given(st.lists(st.tuples(*[st.integers(0, len(WORDS) - 1)] * 2), min_size=1, max_size=4))
def test_the_table_holds_the_scorers_f1(edges):
    terms = load_segmenter().terms
    spans = [(3, 4), *(sorted(span) for span in edges if terms(text(*sorted(span))))]
    table = f1_table(np.array(spans), [terms(word) for word in WORDS])
    passage_text = [text(*span).replace(" .", ".") for span in spans]
    wanted = [score({QADR: ranked(answer)}, SAMPLE).per_pair[QADR]["f1"] for answer in passage_text]
    assert table[0] == pytest.approx(wanted) and (table == table.T).all()


def test_near_copies_do_not_waste_ranks():
    answers = prediction({(17, 19): 0.3, (17, 18): 0.25, (18, 19): 0.25, (1, 1): 0.2}).answers
    assert [answer.text for answer in answers] == [text(17, 19), text(1, 1)]


def test_the_first_answer_need_not_be_the_likeliest():
    answers = prediction({(1, 1): 0.4, (17, 19): 0.3, (17, 18): 0.3}).answers
    assert (answers[0].text.startswith(text(17, 18)), answers[1].text) == (True, text(1, 1))


def test_the_first_answer_does_not_graze_what_the_second_would_match():
    """The third span earns most at rank 1, but it touches both others and leaves nothing for rank 2."""
    f1 = np.array([[1, 0, 0.95], [0, 1, 0.1], [0.95, 0.1, 1]])
    picks, earned = best_ranking(f1, np.array([0.55, 0.4, 0.05]), 3)
    assert (picks, earned) == ([0, 1, 2], pytest.approx([0.55 + 0.05 * 0.95, 0.4 / 2, 0]))


@pytest.mark.parametrize("edition", ["2022", "2023"])
def test_the_scores_add_up_to_what_the_scorer_gives_on_average(tmp_path, edition):
    beliefs = {(17, 19): 0.45, (18, 21): 0.3, (1, 1): 0.15, (27, 30): 0.1}
    found = prediction(beliefs, edition)
    run, earned = as_run({"a_1": found}, EDITIONS[edition], None), 0.0
    for span, probability in beliefs.items():
        gold = write_gold(tmp_path / "gold.jsonl", gold_record("a_1", PASSAGE, text(*span)))
        earned += probability * next(iter(score(run, load_gold(gold, edition=edition)).totals.values()))
    assert sum(answer.score for answer in found.answers) == pytest.approx(earned)


@pytest.mark.parametrize(("none", "spans"), [(0.4, [(1, 1), (17, 19)]), (0.45, [])])
def test_it_abstains_when_that_is_expected_to_earn_more(none, spans):
    """Two equal guesses earn three quarters of their probability, so the balance lies at 3/7."""
    half = (1 - none) / 2
    found = prediction({(1, 1): half, (17, 19): half}, "2023", none)
    run = as_run({"a_1": found}, EDITIONS["2023"], 0.0)["a_1"]
    assert sorted((a["strt_token_indx"], a["end_token_indx"]) for a in run) == spans


def test_in_2022_it_answers_however_doubtful():
    assert [answer.text for answer in prediction({(1, 1): 0.01}, none=0.99).answers] == [text(1, 1)]


def test_clues():
    clues = find_clues(["الذين", "جاهدوا", ".", "وأنزل", "الكتاب", "."], "ما الجهاد في الكتاب؟")
    assert clues.verse.tolist() == [0, 0, 0, 1, 1, 1]
    assert clues.words_before.tolist() == [0, 1, 2, 2, 3, 4]
    assert clues.likeness.tolist() == [0, 1, 0, 0, 2, 0]
    assert clues.edges["verses"][[0, 1, 3, 4]].tolist() == [[1, 0], [0, 1], [1, 0], [0, 1]]
    assert clues.edges["overlap"][[1, 3, 4]].tolist() == [[0] * 5, [0, 0, 1, 1, 1], [1, 0, 0, 1, 1]]
