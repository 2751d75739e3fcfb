"""What an experiment will do: its data and its reader's design, read and checked before any training."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from baselines.reader import folder
from baselines.reader.corpora import hold_out, open_split, training_corpus
from baselines.reader.leaks import Exposure
from baselines.reader.model import Design
from baselines.reader.settings import Settings
from baselines.reader.text_form import TextForm
from baselines.reader.transfer import transfer_corpora
from baselines.training.job import Monitor
from qrcd_eval.wording import counted


class Plan:
    def __init__(self, settings: Settings, out: Path, monitor: Monitor) -> None:
        self.settings = settings
        self.transfer = transfer_corpora(settings.transfer)
        train, dev = open_split(settings.train), open_split(settings.dev)
        held = hold_out(train, settings.holdout) if settings.holdout else None
        also = dev if settings.train_on_dev else None
        self.train = training_corpus(train, settings.max_train_pairs, settings.seed, held, also)
        self.checks = {folder.DEV: dev} | ({folder.HELD_OUT: held} if held else {})
        """The splits on which each model is scored."""
        for split in self.checks.values():
            split.check_scorable()
        self.data = {
            "train": self.train.describe(),
            "dev": {"name": dev.name, "sha256": dev.sha256, "pairs": len(dev)},
            "transfer": [corpus.describe() for corpus in self.transfer],
        }
        folder.check_claim(out, {"settings": asdict(settings), "data": self.data})
        form = _text_form(settings.model_id, out)
        self.design = Design(
            settings.max_length, settings.stride, form, settings.head, settings.without, settings.add
        )
        self.version = 2 if settings.head == "spans" or form.strip_marks or held else 1
        if settings.add or settings.abstain != "own" or also:
            self.version = 3
        used = [*self.transfer, *([self.train] if settings.epochs else [])]
        self.exposure = Exposure.of_training(settings.model_id, (p for corpus in used for p in corpus.pairs))
        for corpus in used:
            if corpus.skipped_answers:
                skipped = counted(corpus.skipped_answers, "answer")
                monitor.warn(f"{corpus.name}: skipped {skipped} whose text is not in the passage.")
        for warning in dict.fromkeys(w for s in self.checks.values() for w in self.exposure.warnings(s)):
            monitor.warn(warning)

    def claim(self) -> dict[str, object]:
        own = {"settings": asdict(self.settings), "data": self.data, "text": asdict(self.design.form)}
        return {**own, **self.exposure.store()}


def _text_form(model_id: str, out: Path) -> TextForm:
    """A resumed experiment, and one that starts from a trained model, go on with the text that they had."""
    if (earlier := Path(model_id) / folder.READER).is_file():
        return TextForm.stored(folder.read_versioned(earlier))
    form = TextForm.of_model(model_id)
    if (out / folder.CLAIM).is_file():
        claim = folder.read_versioned(out / folder.CLAIM)
        return TextForm.stored(claim["text"]) if "text" in claim else TextForm(form.segmented)
    return form
