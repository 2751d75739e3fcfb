"""Answering with trained readers: one model, an experiment's seeds, or several experiments together."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.reader.features import Segment
from baselines.reader.folder import Account, ExperimentClaim, Member, member_folder
from baselines.reader.model import Reader, read_together, start_farasa
from baselines.reader.predictions import as_run
from baselines.reader.settings import Runtime
from baselines.training.hardware import choose_device, device_name, explaining_memory_errors
from baselines.training.job import Monitor
from qrcd_eval import Pair, QrcdError, fuse
from qrcd_eval.detect import Selector
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import RunDict
from qrcd_eval.tasks.reading.splits import ReadingSplit, reading_edition


def load_trained(place: Path, segment: Segment | None, device: object) -> Reader:
    reader = Reader.load(str(place), Member.read(place / Member.FILE), segment)
    reader.head.to(device)
    return reader


class Trained:
    """What `baselines train` left in a folder: one model, or several with a way to combine them."""

    def __init__(self, place: Path, farasa_jar: str | None) -> None:
        self.place = place
        self.places = [place]
        self.fusion: dict[str, Any] = {}
        if not (place / Member.FILE).is_file():
            if (account := Account.find(place)) is None:
                raise ExperimentClaim.unfinished(place)
            self.places = [member_folder(place, m["seed"], len(account.members)) for m in account.members]
            self.fusion = account.fusion or {}
        self.claim = ExperimentClaim.above(place)
        self.members = [Member.read(own / Member.FILE) for own in self.places]
        self.head, self.edition = self.members[0].head, self.members[0].edition
        self.thresholds = [self.fusion.get("threshold", member.threshold) for member in self.members]
        self.segment = start_farasa(str(place), farasa_jar) if self.members[0].segmented else None

    def check_unseen(self, split: ReadingSplit, allow_learnt: bool) -> list[str]:
        try:
            warnings = self.claim.check_unseen(split, allow_learnt) if self.claim else []
        except QrcdError as error:
            raise QrcdError(f"{self.place}: {error}") from None
        return [f"{self.place}: {warning}" for warning in warnings]


class System:
    """Trained folders as one reader. Several must hold span readers, and each has the same weight."""

    def __init__(self, folders: Sequence[Path], runtime: Runtime, monitor: Monitor) -> None:
        self.runtime = runtime
        self.monitor = monitor
        self.folders = [Trained(place, runtime.farasa_jar) for place in folders]
        self.first = self.folders[0]
        self.edition = reading_edition(self.first.edition)
        """The one that the models were made for."""
        for folder in self.folders:
            if folder.head != "spans" and len(folders) > 1:
                raise QrcdError(
                    f"{folder.place} has the head {folder.head}, and only span readers can read together. "
                    "Write a run with each folder, and combine the runs with `qrcd-eval fuse`."
                )
            if folder.edition != self.first.edition:
                raise QrcdError(
                    f"{self.first.place} was trained for {self.first.edition}, and {folder.place} for "
                    f"{folder.edition}. Name readers of one edition."
                )

    def predict(self, split: ReadingSplit, always_answer: bool = False) -> RunDict:
        for folder in self.folders:
            for warning in folder.check_unseen(split, self.runtime.allow_learnt):
                self.monitor.warn(warning)
        runs = self._runs(list(split), split.edition, always_answer)
        return runs[0] if len(runs) == 1 else fuse(runs, self.first.fusion["method"], split).run

    def ask(self, pairs: Sequence[Pair], always_answer: bool = False) -> RunDict:
        """Answer pairs that belong to no split, by the rules of the edition that the model was made for."""
        runs = self._runs(pairs, self.edition, always_answer)
        if len(runs) == 1 or not all(runs):
            return runs[0]
        return fuse(runs, self.first.fusion["method"], Selector(edition=self.edition.name)).run

    def _runs(self, pairs: Sequence[Pair], edition: ReadingEdition, always_answer: bool) -> list[RunDict]:
        """Span readers give one run together. Those with the paper's head give one each, to be fused."""
        device, first = choose_device(self.runtime.device), self.first
        self.monitor.note(f"Reading on {device_name(device)}.")
        with explaining_memory_errors("Run the command again with --device cpu."):
            if first.head == "spans":
                teams = [[load_trained(at, own.segment, device) for at in own.places] for own in self.folders]
                found = [read_together(teams, pairs, edition, self.monitor)]
            else:
                found = [
                    load_trained(at, first.segment, device).predict(pairs, edition, self.monitor)
                    for at in first.places
                ]
        answers_all = always_answer or len(self.folders) > 1  # a threshold was shown to gain for one folder
        return [
            as_run(predictions, edition, None if answers_all else threshold)
            for predictions, threshold in zip(found, first.thresholds, strict=False)
        ]
