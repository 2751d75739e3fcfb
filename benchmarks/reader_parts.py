"""What the parts `commentary` and `retrieval`, and dev's pairs, give the span head on a frozen encoder.

    python benchmarks/reader_parts.py [EDITION] [MODEL]

The encoder reads each pair of train and dev once, and only the head is trained, without `marks`.
Each of three seeds holds out another third of the questions, so every question is scored once by a head
that never saw it. The reader always answers. A trained encoder would learn some of what a part shows,
so the gain of a fully trained reader is likely to be smaller.

Choose for a 2022 system by 2022 alone, since the train and dev sets of 2023 hold its test set.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import torch

from baselines.reader.corpora import corpus_of, open_split
from baselines.reader.model import Design, Reader
from baselines.reader.predictions import as_run
from baselines.reader.settings import SPAN_PARTS, Settings
from baselines.reader.spans.head import SpanHead
from baselines.reader.text_form import TextForm
from baselines.training.batches import collate, sorted_batches
from baselines.training.hardware import find_hardware
from baselines.training.job import Machine, Monitor
from baselines.training.loop import Trainer
from qrcd_eval import score

SEEDS = 3
PLAIN = "train and dev"
TRIALS = {
    PLAIN: ((), True),
    "with retrieval": (("retrieval",), True),
    "with commentary": (("commentary",), True),
    "with both": (("retrieval", "commentary"), True),
    "train alone": ((), False),
}
"""The parts that are added, and whether the head learns from dev too."""


class Remembered(torch.nn.Module):
    """It stands in for a model, and looks up what that model's encoder gave for each window."""

    def __init__(self, model, vectors):
        super().__init__()
        self.config, self.device, self.vectors = model.config, model.device, vectors
        self.get_input_embeddings = model.get_input_embeddings
        self.qa_outputs = torch.nn.Linear(model.config.hidden_size, 2)

    def forward(self, input_ids, attention_mask, **others):
        rows = [
            self.vectors[tuple(ids[mask == 1].tolist())]
            for ids, mask in zip(input_ids, attention_mask, strict=True)
        ]
        hidden = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        starts, ends = self.qa_outputs(hidden).unbind(2)
        return SimpleNamespace(start_logits=starts, end_logits=ends, hidden_states=[hidden])


@torch.no_grad()
def read_once(head, encoded):
    vectors = {}
    for batch in sorted_batches([window for pair in encoded for window in pair.windows], 8):
        output = head.model.base_model(**collate([w.inputs for w in batch], head.pad_id, head.model.device))
        for window, row in zip(batch, output.last_hidden_state, strict=True):
            vectors[tuple(window.inputs["input_ids"])] = row[: len(window)].clone()
    return vectors


def trained(head, encoded, schedule):
    examples = [example for pair in encoded for example in head.examples(pair)]
    with TemporaryDirectory() as folder:
        trainer = Trainer(head, schedule, Machine(), find_hardware("cpu"))
        trainer.fit(examples, Path(folder) / "checkpoint.pt", "", Monitor())
    return head.requires_grad_(False)


def main(year="2023", model="mminilm"):
    settings = Settings.of(head="spans", model=model)
    reader = Reader.load(settings.model_id, Design(settings.max_length, settings.stride, TextForm()))
    splits = [open_split(f"{year}/train"), open_split(f"{year}/dev")]
    edition, pairs = splits[0].edition, [pair for split in splits for pair in split]
    encoded = [reader.encoder.encode(pair) for pair in corpus_of("", "", pairs).pairs]
    vectors = read_once(reader.head, encoded)
    question = np.unique([pair.question_id for pair in pairs], return_inverse=True)[1]
    fold, sizes = question % SEEDS, np.bincount(question)
    resamples = np.random.default_rng(0).integers(len(sizes), size=(10_000, len(sizes)))
    scores = {}
    for name, (added, on_dev) in TRIALS.items():
        run = {}
        for seed in range(SEEDS):
            torch.manual_seed(seed)
            parts = {*SPAN_PARTS, *added} - {"marks"}
            head = SpanHead(Remembered(reader.head.model, vectors), reader.head.pad_id, parts)
            usable = len(pairs) if on_dev else len(splits[0])
            seen = [encoded[at] for at in np.flatnonzero(fold[:usable] != seed)]
            held = [encoded[at] for at in np.flatnonzero(fold == seed)]
            found = trained(head, seen, settings.schedule(seed)).predict(held, edition, Monitor())
            run |= as_run(found, edition, None)
        results = [score({key: run[key] for key in split.pairs}, split).per_pair for split in splits]
        scores[name] = np.array(
            [by[p.pq_id][edition.main_metric] for by, s in zip(results, splits, strict=True) for p in s]
        )
        gain = scores[name] - scores[PLAIN]
        by_question = np.bincount(question, gain)
        low, high = np.quantile(by_question[resamples].sum(1) / sizes[resamples].sum(1), [0.025, 0.975])
        by_seed = " ".join(f"{gain[fold == seed].mean():+.3f}" for seed in range(SEEDS))
        print(
            f"{name}: {edition.main_metric} {scores[name].mean():.3f}, gain {gain.mean():+.3f} "
            f"(95% interval over questions {low:+.3f} to {high:+.3f}; by seed {by_seed}), "
            f"gain by question {(by_question / sizes).mean():+.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
