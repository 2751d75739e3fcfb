"""The folder of a training job: the settings that every job has, and the file that claims the folder.

A claim is written first, so repeating a command resumes its own job and never overwrites another.
"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field

from baselines.training.job import Schedule
from qrcd_eval import QrcdError
from qrcd_eval.io import write_json
from qrcd_eval.records import Record

CHECKPOINT = "checkpoint.pt"
Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0)]


class Training(Record):
    """A kind of model adds its own settings, and gives these their defaults."""

    model: str
    epochs: Annotated[int, Field(ge=0)]
    lr: Rate
    batch_size: Count
    max_length: Count
    freeze_layers: Annotated[int, Field(ge=0)] | None = None
    seed: Annotated[int, Field(ge=0, le=2**31)] = 1
    seeds: Count = 1

    @property
    def all_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    def schedule(self, seed: int) -> Schedule:
        return Schedule(self.epochs, self.lr, self.batch_size, seed=seed)


class Stored(Record):
    """A JSON file that has one name in every folder."""

    FILE: ClassVar[str]

    @classmethod
    def find(cls, place: Path) -> Self | None:
        return cls.read(place / cls.FILE) if (place / cls.FILE).is_file() else None

    def write(self, place: Path) -> None:
        write_json(place / self.FILE, {"version": self.VERSION} | self.model_dump(mode="json"))


class Claim(Stored):
    """Two jobs are the same when their settings are, and the field that `DATA` names."""

    NOUN: ClassVar[str]
    COMMAND: ClassVar[str]
    DATA: ClassVar[str]
    settings: Training

    def check(self, place: Path) -> None:
        """Refuse a folder that holds anything but this very job."""
        if (stored := self.find(place)) is None:
            if place.is_file() or any(path.suffix != ".partial" for path in place.glob("*")):
                raise QrcdError(f"{place} is not empty and holds no {self.NOUN}. Choose another --out.")
            return
        there, here = (claim.settings.model_dump(mode="json") for claim in (stored, self))
        differences = [
            f"{key.replace('_', '-')} is {there[key]} there, not {value}"
            for key, value in here.items()
            if there[key] != value
        ]
        if differences or getattr(stored, self.DATA) != getattr(self, self.DATA):
            raise QrcdError(
                f"{place} holds another {self.NOUN}: {'; '.join(differences) or 'its data differs'}. "
                "Choose another --out, or repeat the first command to resume it."
            )

    def stake(self, place: Path) -> None:
        """Call it once the model has loaded, so that a mistyped name leaves no folder behind."""
        if not (place / self.FILE).is_file():
            self.write(place)

    @classmethod
    def unfinished(cls, place: Path) -> QrcdError:
        """For a folder in which a trained model was looked for in vain."""
        remedy = "Repeat its command" if (place / cls.FILE).is_file() else "Name the --out of"
        return QrcdError(f"{place} holds no finished {cls.NOUN}. {remedy} `baselines {cls.COMMAND}`.")


def drop_checkpoint(place: Path) -> None:
    """Once a model is marked as finished. What a kill left half written goes too."""
    for leftover in place.glob(f"*{CHECKPOINT}*"):
        leftover.unlink(missing_ok=True)
