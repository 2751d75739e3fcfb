"""Answering with a trained model or ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.reader.features import Segment
from baselines.reader.folder import Account, ExperimentClaim, Member, member_folder
from baselines.reader.model import Reader, start_farasa
from baselines.reader.predictions import as_run
from baselines.reader.settings import Runtime
from baselines.training.hardware import choose_device, device_name, explaining_memory_errors
from baselines.training.job import Monitor
from qrcd_eval import Pair, fuse
from qrcd_eval.detect import Selector
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import RunDict
from qrcd_eval.tasks.reading.splits import ReadingSplit, reading_edition


def load_together(places: Sequence[Path], segment: Segment | None, device: object) -> Reader:
    """One trained model, or the members of an ensemble of span readers as one reader."""
    design = Member.read(places[0] / Member.FILE)
    first, *others = (Reader.load(str(place), design, segment) for place in places)
    for other in others:
        first.head.peers.append(other.head.to(device).eval())
    first.head.to(device)
    return first


class System:
    """What `baselines train` left in a folder: one model, or several with a way to combine them."""

    def __init__(self, place: Path, runtime: Runtime, monitor: Monitor) -> None:
        self.runtime = runtime
        self.monitor = monitor
        self.places = [place]
        self.fusion: dict[str, Any] = {}
        if not (place / Member.FILE).is_file():
            if (account := Account.find(place)) is None:
                raise ExperimentClaim.unfinished(place)
            self.places = [member_folder(place, m["seed"], len(account.members)) for m in account.members]
            self.fusion = account.fusion or {}
        self.claim = ExperimentClaim.above(place)
        self.members = [Member.read(own / Member.FILE) for own in self.places]
        self.edition = reading_edition(self.members[0].edition)
        """The one that the model was made for."""
        self.segment = start_farasa(str(place), runtime.farasa_jar) if self.members[0].segmented else None

    def predict(self, split: ReadingSplit, always_answer: bool = False) -> RunDict:
        for warning in self.claim.check_unseen(split, self.runtime.allow_learnt) if self.claim else ():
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
        groups = [self.places] if self.members[0].head == "spans" else [[place] for place in self.places]
        device, runs = choose_device(self.runtime.device), []
        self.monitor.note(f"Reading on {device_name(device)}.")
        with explaining_memory_errors("Run the command again with --device cpu."):
            for group, member in zip(groups, self.members, strict=False):
                predictions = load_together(group, self.segment, device).predict(pairs, edition, self.monitor)
                threshold = None if always_answer else self.fusion.get("threshold", member.threshold)
                runs.append(as_run(predictions, edition, threshold))
        return runs
