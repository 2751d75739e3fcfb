"""Answering with a trained model or ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.reader import folder
from baselines.reader.leaks import Exposure
from baselines.reader.model import Design, Reader, start_farasa
from baselines.reader.predictions import as_run
from baselines.reader.settings import Runtime
from baselines.reader.text_form import Segment
from baselines.training.hardware import choose_device, device_name, explaining_memory_errors
from baselines.training.job import Monitor
from qrcd_eval import Pair, QrcdError, fuse
from qrcd_eval.detect import Selector
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import RunDict
from qrcd_eval.tasks.reading.splits import ReadingSplit, reading_edition


def load_together(members: Sequence[Path], segment: Segment | None, device: object) -> Reader:
    """One trained model, or the members of an ensemble of span readers as one reader."""
    design = Design.stored(folder.read_versioned(members[0] / folder.READER))
    first, *others = (Reader.load(str(member), design, segment) for member in members)
    for other in others:
        first.head.peers.append(other.head.to(device).eval())
    first.head.to(device)
    return first


class System:
    """What `baselines train` left in a folder: one model, or several with a way to combine them."""

    def __init__(self, place: Path, runtime: Runtime, monitor: Monitor) -> None:
        self.place = place
        self.runtime = runtime
        self.monitor = monitor
        self.members = [place]
        self.fusion: dict[str, Any] = {}
        if not (place / folder.READER).is_file():
            if not (place / folder.RECORD).is_file():
                started = (place / folder.CLAIM).is_file()
                advice = (
                    "Repeat its `baselines train` command"
                    if started
                    else "Name the --out of `baselines train`"
                )
                raise QrcdError(f"{place} holds no finished model. {advice}.")
            record = folder.read_versioned(place / folder.RECORD)
            seeds = [member["seed"] for member in record["members"]]
            self.members = [folder.member_folder(place, seed, len(seeds)) for seed in seeds]
            self.fusion = record["fusion"] or {}
        self.about = [folder.read_versioned(member / folder.READER) for member in self.members]
        self.edition = reading_edition(self.about[0]["edition"])
        """The one that the model was made for."""
        self.segment = start_farasa(str(place), runtime.farasa_jar) if self.about[0]["segmented"] else None

    def predict(self, split: ReadingSplit, always_answer: bool = False) -> RunDict:
        for warning in Exposure.of_folder(self.place).warnings(split):
            self.monitor.warn(warning)
        runs = self._runs(list(split), split.edition, always_answer)
        return runs[0] if len(runs) == 1 else fuse(runs, self.fusion["method"], split).run

    def ask(self, pairs: Sequence[Pair], always_answer: bool = False) -> RunDict:
        """Answer pairs that belong to no split, by the rules of the edition that the model was made for."""
        runs = self._runs(pairs, self.edition, always_answer)
        if len(runs) == 1 or not all(runs):
            return runs[0]
        return fuse(runs, self.fusion["method"], Selector(edition=self.edition.name)).run

    def _runs(self, pairs: Sequence[Pair], edition: ReadingEdition, always_answer: bool) -> list[RunDict]:
        """Span readers give one run together. Those with the paper's head give one each, to be fused."""
        together = Design.stored(self.about[0]).head == "spans"
        groups = [self.members] if together else [[member] for member in self.members]
        device, runs = choose_device(self.runtime.device), []
        self.monitor.note(f"Reading on {device_name(device)}.")
        with explaining_memory_errors("Run the command again with --device cpu."):
            for group, about in zip(groups, self.about, strict=False):
                predictions = load_together(group, self.segment, device).predict(pairs, edition, self.monitor)
                threshold = None if always_answer else self.fusion.get("threshold", about["threshold"])
                runs.append(as_run(predictions, edition, threshold))
        return runs
