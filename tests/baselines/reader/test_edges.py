"""Windows, decoding, the loss and abstention."""

import numpy as np
import pytest

from baselines.reader.choice import decode
from baselines.reader.features import Encoder, arabert_form
from baselines.reader.predictions import Prediction, as_run, best_threshold
from qrcd_eval import load_segmenter, score
from qrcd_eval.registry import EDITIONS
from qrcd_eval.tasks.reading.runs import Answer
from tests.baselines.support import LONG, pair_with
from tests.support import QADR, SAMPLE


@pytest.fixture(scope="module")
def tokenizer(tiny):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tiny["bert"])


def oracle(encoded, edition="2022"):
    """Decode the logits of a model that has learnt its labels perfectly."""
    logits = [np.zeros((2, len(window))) for window in encoded.windows]
    for rows, window in zip(logits, encoded.windows, strict=True):
        rows[0, list(window.starts)] = rows[1, list(window.ends)] = 20
    return decode(encoded, logits, EDITIONS[edition])


@pytest.mark.parametrize("question", ["ما هو؟", LONG], ids=["short question", "endless question"])
def test_windows_cover_a_very_long_passage(tokenizer, question):
    encoded = Encoder(tokenizer, 64, 32).encode(pair_with(LONG, question=question))
    assert len(encoded.windows) > 20 and max(map(len, encoded.windows)) == 64
    for side in ("first_token", "last_token"):
        assert {word for w in encoded.windows for word in getattr(w, side)} == set(range(len(encoded.words)))


def test_an_answer_longer_than_a_window_comes_back_whole(tokenizer):
    answer = SAMPLE.pairs["2:260-260_9006"].passage[:-1]
    assert oracle(Encoder(tokenizer, 64, 16).encode(pair_with(LONG, answer))).answers[0].text == answer


def test_every_gold_answer_is_a_target_and_one_may_start_inside_a_word(tokenizer):
    encoded = Encoder(tokenizer, 384, 128).encode(SAMPLE.pairs["18:45-46_9012"])
    assert len(encoded.windows[0].starts) == 2
    assert {"المال", "والبنون"} <= {answer.text for answer in oracle(encoded).answers[:3]}


def test_answers_are_cut_from_the_passage_not_decoded_from_tokens(tokenizer):
    passage = "قال: Zürich لَيْلَةِ الْقَدْرِ، خير"
    encoded = Encoder(tokenizer, 64, 16).encode(pair_with(passage, "Zürich لَيْلَةِ"))
    assert oracle(encoded).answers[0].text == "Zürich لَيْلَةِ"


def test_segmented_input_gives_answers_as_the_passage_spells_them(tokenizer, jar):
    assert arabert_form("و+ل+ال+كافر+ين") == "و+ ل+ ال+ كافر +ين"
    assert arabert_form("ل+ه") == "ل+ ه"
    encoder = Encoder(tokenizer, 384, 128, load_segmenter("farasa", jar).segment)
    encoded = encoder.encode(pair_with(SAMPLE.pairs[QADR].passage, "الملائكة والروح"))
    assert "و + ال + روح" in tokenizer.decode(encoded.windows[0].inputs["input_ids"])
    assert oracle(encoded).answers[0].text == "الملائكة والروح"


def test_2023_answers_never_overlap(tokenizer, gold_2023):
    answers = oracle(Encoder(tokenizer, 384, 128).encode(gold_2023.pairs[QADR]), "2023").answers
    covered = [token for answer in answers for token in range(answer.span[0], answer.span[1] + 1)]
    assert (answers[0].span, len(answers), len(covered)) == ((3, 4), 10, len(set(covered)))


def test_the_threshold_is_the_best_on_dev(gold_2023):
    def predictions(doubt_of_the_empty_pair):
        return {
            p.pq_id: Prediction(
                [Answer(a.text, 1.0, p.tokens.holding(*a.characters)) for a in p.answers], 1.0
            )
            if p.answers
            else Prediction([Answer("ولقد", 1.0, (0, 0))], doubt_of_the_empty_pair)
            for p in gold_2023
        }

    assert best_threshold(predictions(3.0), gold_2023) == 2.0
    assert score(as_run(predictions(3.0), gold_2023.edition, 2.0), gold_2023)["pAP"] == 1
    assert best_threshold(predictions(0.0), gold_2023) is None


def test_the_loss_shares_a_window_among_its_answers_and_ignores_padding(tiny):
    import torch

    from baselines.reader.heads import edge_loss

    logits = torch.tensor([[0.5, 0.25, 0.25, 99.0]]).log()
    assert edge_loss(logits, torch.tensor([[1, 1, 1, 0]]), [[0, 1]]).item() == pytest.approx(1.5 * np.log(2))


def test_batches_hold_every_window_once_and_need_little_padding(tiny):
    from baselines.training.batches import shuffled_batches

    windows = ["x" * length for length in range(1, 401)]
    batches = shuffled_batches(windows, 8, "seed")
    assert sorted(window for batch in batches for window in batch) == windows
    assert sum(len(batch) * max(map(len, batch)) for batch in batches) < 1.06 * sum(map(len, windows))


def test_the_learning_rate_rises_then_falls():
    from baselines.training.job import Schedule

    assert [Schedule(1, lr=18).rate(step, 20) for step in (0, 1, 2, 3, 19)] == [9, 18, 18, 17, 1]
