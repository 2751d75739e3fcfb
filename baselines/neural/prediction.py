"""Answering with a trained model or ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from baselines import folder
from baselines.corpora import leak_warning
from baselines.monitor import Monitor
from baselines.neural.abstention import as_run
from baselines.neural.hardware import choose_device, explaining_memory_errors
from baselines.neural.reader import Reader, start_farasa
from baselines.settings import Runtime
from qrcd_eval import Pair, QrcdError, Split, fuse
from qrcd_eval.editions import Edition, edition_named
from qrcd_eval.runs.writing import RunDict
from qrcd_eval.selection import Selector


class System:
    """What `baselines train` left in a folder: one model, or several with a fusion rule."""

    def __init__(self, place: Path, runtime: Runtime, monitor: Monitor) -> None:
        self.place = place
        self.runtime = runtime
        self.monitor = monitor
        self.members, self.method = [place], "mean"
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
            self.method = (record["fusion"] or {}).get("method", self.method)
        self.about = [folder.read_versioned(member / folder.READER) for member in self.members]
        self.segment = start_farasa(str(place), runtime.farasa_jar) if self.about[0]["segmented"] else None

    def predict(self, split: Split) -> RunDict:
        claims = [
            path for path in (self.place / folder.CLAIM, self.place.parent / folder.CLAIM) if path.exists()
        ]
        if claims and (
            leak := leak_warning(set(folder.read_versioned(claims[0])["trained_on"].split()), split)
        ):
            self.monitor.warn(leak)
        runs = self._member_runs(list(split), split.edition)
        return runs[0] if len(runs) == 1 else fuse(runs, self.method, split).run

    def ask(self, question: str, passage: str) -> RunDict:
        """A run of the one pair `asked`."""
        edition = edition_named(self.about[0]["edition"])
        runs = self._member_runs([Pair("asked", passage, question)], edition)
        if len(runs) == 1 or not all(runs):
            return runs[0]
        return fuse(runs, self.method, Selector(edition=edition.name)).run

    def _member_runs(self, pairs: Sequence[Pair], edition: Edition) -> list[RunDict]:
        runs = []
        with explaining_memory_errors("Run the command again with --device cpu."):
            for member, about in zip(self.members, self.about, strict=True):
                reader = Reader.load(str(member), about["max_length"], about["stride"], self.segment)
                reader.model.to(choose_device(self.runtime.device))
                runs.append(as_run(reader.predict(pairs, edition, self.monitor), edition, about["threshold"]))
        return runs
