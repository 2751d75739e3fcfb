"""The reader that scores whole spans, from end to end, with tiny models."""

import json
from unicodedata import normalize

import pytest

from baselines.reader.settings import SPAN_PARTS
from baselines.training.job import Monitor
from qrcd_eval import load_gold, score
from tests.baselines.support import (
    LONG,
    assert_sound,
    kill_at_step,
    pair_with,
    predict,
    record,
    squad,
    weights,
)
from tests.baselines.support import train as train_any
from tests.support import CAVE, QADR, SAMPLE, baselines, gold_record, spaced, write, write_gold


def train(model, out, *more):
    done = train_any(model, out, "--head", "spans", *more)
    assert done.code == 0, done.err
    return done


def predicted(folder, tmp_path, split="sample"):
    assert predict(folder, tmp_path / "run.json", split=split).code == 0
    return (tmp_path / "run.json").read_bytes()


def span_scores(head, passages):
    from baselines.reader.passages import Batch

    return head.scores(Batch.of(passages, head.pad_id, head.model.device))


def terms(folder):
    from safetensors.torch import load_file

    return load_file(folder / "terms.safetensors")


@pytest.fixture
def trained(trained_with):
    return trained_with("--head", "spans")[0]


def learn(model, tmp_path, *records):
    """Train until these pairs are known. A window holds only a few words of their passages."""
    gold, out = write_gold(tmp_path / "gold.jsonl", *records), tmp_path / "out"
    options = "--epochs 30 --train-embeddings --max-length 64 --batch-size 1"
    train(model, out, "--train", gold, "--dev", gold, *options.split())
    assert predicted(out, tmp_path, gold) == (out / "dev.json").read_bytes()
    assert_sound(out / "dev.json", load_gold(gold))
    return score(out / "dev.json", load_gold(gold))


def test_it_learns_and_a_stored_model_answers_alike(tiny, tmp_path):
    pairs = [SAMPLE.pairs[QADR], SAMPLE.pairs[CAVE]]
    records = [gold_record(p.pq_id, p.passage, p.answers[0].text, question=p.question) for p in pairs]
    assert learn(tiny["electra"], tmp_path, *records)["exact_match"] == 1
    assert all(weight.any() for weight in terms(tmp_path / "out").values())


@pytest.mark.parametrize("strip_marks", [False, True])
def test_decomposed_letters_are_read_as_composed_ones(trained, strip_marks):
    from baselines.reader.folder import Design
    from baselines.reader.model import Reader

    reader = Reader.load(
        str(trained), Design(max_length=64, stride=16, head="spans", strip_marks=strip_marks)
    )
    reader.head.eval()
    passage, question = "قد أفلح المؤمنون. أولئك هم الوارثون. ", "من هم المؤمنون؟"
    pairs = [
        pair_with(normalize(form, passage), question=normalize(form, question)) for form in ("NFC", "NFD")
    ]
    one, other = (reader.encoder.encode(pair) for pair in pairs)
    assert one.windows == other.windows
    assert span_scores(reader.head, [reader.head.prepare(one)]).equal(
        span_scores(reader.head, [reader.head.prepare(other)])
    )


def test_one_distribution_covers_all_windows_of_a_long_passage(trained):
    from baselines.reader.folder import Design
    from baselines.reader.model import Reader

    reader = Reader.load(str(trained), Design(max_length=64, stride=16, head="spans"))
    answer = SAMPLE.pairs["2:260-260_9006"].passage
    encoded = reader.encoder.encode(pair_with(LONG, answer))
    (passage,) = reader.head.examples(encoded)
    ((first, last),), (scores,) = passage.golds, span_scores(reader.head, [passage])
    target = first * len(encoded.words) + last
    assert LONG[encoded.words[first][0] : encoded.words[last][1]] == answer.removesuffix(".")
    assert not any(first in w.first_token and last in w.last_token for w in encoded.windows)
    likely = scores.softmax(0)[:-1].reshape(len(encoded.words), -1) > 0
    assert (likely.numpy() == encoded.possible_spans()).all() and likely[first, last] and likely[1, -2]
    assert reader.head([passage]).item() == pytest.approx(-scores.log_softmax(0)[target].item())


def test_the_loss_is_the_mean_over_a_pairs_gold_answers(trained):
    from baselines.reader.system import load_trained

    def loss(*answers):
        pair = pair_with("ليلة القدر خير", *answers)
        return reader.head(reader.head.examples(reader.encoder.encode(pair))).item()

    reader = load_trained(trained, None, "cpu")
    assert loss("ليلة", "القدر خير") == pytest.approx((loss("ليلة") + loss("القدر خير")) / 2)


def test_an_ensemble_after_transfer_averages_span_probabilities(tiny, tmp_path):
    import torch

    from baselines.reader.choice import choose_answers
    from baselines.reader.system import load_trained

    source = write(tmp_path / "s.json", squad("ليلة القدر خير", ("a", [("خير", 11)]), ("b", [])))
    out = tmp_path / "out"
    done = train(tiny["bert"], out, "--seeds", 2, "--epochs", 1, "--transfer", source, "--holdout", 4)
    assert (
        predicted(out, tmp_path) == (out / "dev.json").read_bytes() != (out / "seed-1/dev.json").read_bytes()
    )

    members = [load_trained(out / f"seed-{seed}", None, "cpu") for seed in (1, 2)]
    encoded = members[0].encoder.encode(SAMPLE.pairs[QADR])
    with torch.no_grad():
        own = [span_scores(m.head, m.head.examples(encoded))[0].softmax(0) for m in members]
    wanted = choose_answers(encoded, ((own[0] + own[1]) / 2).numpy(), SAMPLE.edition).answers
    stored = json.loads((out / "dev.json").read_bytes())[QADR]
    assert [a["score"] for a in stored] == pytest.approx([a.score for a in wanted], rel=1e-3)

    held, kept = json.loads((out / "held-out.json").read_bytes()), record(out)
    result = score(held, SAMPLE.only(held))
    assert kept["checks"]["held-out"] == {
        "pairs": 3,
        "by_pair": result["pRR"],
        "by_question": result.question_mean(),
    }
    assert kept["data"]["train"]["pairs"] == 9 and "by question" in done.out


def test_folders_with_other_encoders_and_windows_read_together_and_count_alike(tiny, trained, tmp_path):
    import torch

    from baselines.reader.choice import choose_answers
    from baselines.reader.system import load_trained

    def probabilities(place, pair):
        reader = load_trained(place, None, "cpu")
        with torch.no_grad():
            return next(reader.head.eval().probabilities([reader.encoder.encode(pair)]))

    other, run = tmp_path / "other", tmp_path / "run.json"
    train(tiny["electra"], other, "--seeds", 2, "--epochs", 1, "--max-length", 64, "--without", "marks")
    done = baselines("predict", trained, other, "--split", "sample", "--allow-learnt", "-o", run)
    assert done.code == 0, done.err
    assert_sound(run, SAMPLE)
    encoder = load_trained(trained, None, "cpu").encoder
    for pair in list(SAMPLE)[::4]:
        one, two, three = (probabilities(at, pair) for at in (trained, other / "seed-1", other / "seed-2"))
        wanted = choose_answers(encoder.encode(pair), one / 2 + two / 4 + three / 4, SAMPLE.edition).answers
        stored = json.loads(run.read_bytes())[pair.pq_id]
        assert [a["score"] for a in stored] == pytest.approx([a.score for a in wanted], rel=1e-4)

    asked = baselines("ask", trained, other, "-q", pair.question, "-p", pair.passage, "--format", "json")
    assert json.loads(asked.out)["answers"][0]["answer"] == stored[0]["answer"]
    kept = (other / "dev.json").read_bytes()
    refused = baselines(
        "predict", trained, other, "--split", "sample", "--allow-learnt", "-o", other / "dev.json"
    )
    assert refused.code == 1 and (other / "dev.json").read_bytes() == kept


def test_folders_that_cannot_read_together_are_named(tiny, trained, trained_with, gold_2023, tmp_path):
    def refusal(*folders, split="sample"):
        done = baselines("predict", *folders, "--split", split, "-o", tmp_path / "run.json")
        assert done.code == 1 and not (tmp_path / "run.json").exists()
        return " ".join(done.err.split())

    edges, later, own = trained_with("--head", "edges")[0], tmp_path / "later", tmp_path / "own"
    assert f"{edges} has the head edges" in refusal(trained, edges)
    train(tiny["bert"], later, "--epochs", 0, "--train", gold_2023.path, "--dev", gold_2023.path)
    assert f"trained for 2022, and {later} for 2023" in refusal(trained, later)
    gold = write_gold(tmp_path / "gold.jsonl", gold_record("a_1", "ليلة القدر خير", "خير"))
    train(tiny["bert"], own, "--epochs", 1, "--train", gold, "--dev", gold)
    assert f"{own}: The training data holds 1 of the 1 pairs" in refusal(trained, own, split=gold)


def test_zero_shot_keeps_the_learned_terms(trained, tmp_path):
    train(trained, tmp_path, "--epochs", 0)
    assert (tmp_path / "dev.json").read_bytes() == (trained / "dev.json").read_bytes()


def test_a_killed_job_ends_with_the_terms_of_an_unbroken_one(tiny, trained, tmp_path, monkeypatch):
    kill_at_step(5, monkeypatch)
    assert train_any(tiny["bert"], tmp_path, "--head", "spans").code != 0
    assert "resuming at step 3 of 6" in train(tiny["bert"], tmp_path).err
    assert weights(tmp_path) == weights(trained)
    assert all(weight.equal(terms(trained)[name]) for name, weight in terms(tmp_path).items())


def test_parts_can_be_left_out(tiny, tmp_path):
    out = tmp_path / "out"
    train(tiny["bert"], out, "--epochs", 1, *(f"--without={part}" for part in SPAN_PARTS))
    assert set(terms(out)) == {"tables.none", "vectors.none"}
    assert predicted(out, tmp_path) == (out / "dev.json").read_bytes()


def test_2023_finds_several_answers_and_doubts_where_there_is_none(tiny, tmp_path):
    from baselines.reader.system import load_trained

    two = gold_record(QADR, spaced(QADR), "ألف شهر", "مطلع الفجر")
    result = learn(tiny["bert"], tmp_path, two, gold_record(CAVE, spaced(CAVE)))
    assert result.per_pair[QADR]["pAP"] == 1 and result.answers[CAVE]
    reader = load_trained(tmp_path / "out", None, "cpu")
    found = reader.predict(result.split, result.split.edition, Monitor())
    assert found[CAVE].doubt > 0 > found[QADR].doubt


def test_passages_with_no_word_to_answer_with(trained):
    from baselines.reader.system import load_trained

    reader = load_trained(trained, None, "cpu")
    for passage in ("", " ", ".", "من في"):
        assert reader.predict([pair_with(passage)], SAMPLE.edition, Monitor())["a_1"].answers == []


def test_too_long_a_passage_is_refused(trained, tmp_path):
    gold = write_gold(tmp_path / "long.jsonl", gold_record("a_1", "ليلة " * 3001, "ليلة"))
    done = baselines("predict", trained, "--split", gold, "-o", tmp_path / "run.json")
    assert done.code == 1 and "a_1 has 3,001 words" in done.err and "at most 3,000" in done.err


def test_the_terms_stay_on_the_device_of_the_encoder(trained):
    """The meta device refuses a tensor from the CPU, as a GPU does. It also has no value to wait for."""
    import torch

    from baselines.reader.passages import Batch
    from baselines.reader.system import load_trained

    reader = load_trained(trained, None, "meta")
    batch = Batch.of(
        reader.head.examples(reader.encoder.encode(pair_with("ليلة. خير"))), 0, torch.device("meta")
    )
    given = (torch.zeros(shape, device="meta") for shape in [(20,), (20,), (20, 32), (1, 32)])
    spans, none = reader.head.terms(batch.words, *given)
    assert (spans.shape, spans.device.type, none.shape) == ((1, 3, 3), "meta", (1, 1))


def test_a_pair_is_scored_alike_in_any_batch(trained, monkeypatch):
    from baselines.reader.folder import Design
    from baselines.reader.model import Reader

    reader = Reader.load(str(trained), Design(max_length=64, stride=16, head="spans"))
    head, pairs = reader.head, [*list(SAMPLE)[:4], pair_with("ليلة القدر")]
    encoded = [reader.encoder.encode(pair) for pair in pairs]
    passages = [head.prepare(pair) for pair in encoded]
    assert len({len(passage.windows) for passage in passages}) > 2
    alone = sum(head([passage]).item() for passage in passages)
    assert head(passages).item() == pytest.approx(alone)
    head.requires_grad_(False)
    for pair, probabilities in zip(encoded, head.probabilities(encoded), strict=True):
        wanted = span_scores(head, [head.prepare(pair)])[0].softmax(0).numpy()
        assert abs(probabilities - wanted).max() < 1e-5 * wanted.max()

    sizes = []
    head.terms.register_forward_hook(lambda module, given, scores: sizes.append(len(scores[0])))
    monkeypatch.setattr("baselines.reader.passages.MOST_SPANS", 100)
    assert head(passages).item() == pytest.approx(alone) and sizes == [1] * 5
