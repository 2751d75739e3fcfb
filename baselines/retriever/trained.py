"""A trained retriever's folder.

retriever.json         the settings, and the questions that each part learns from; written first
all/seed-N/            a cross-encoder that learned from all of them, as transformers saves one
fold-K/seed-N/         one that learned from all but fold K, and so may score that fold
…/training.json        how its training went; written last, it marks the model finished
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_json, write_json

FORMAT_VERSION = 1
CLAIM, FINISHED = "retriever.json", "training.json"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


@dataclass(frozen=True)
class Tuning:
    model: str = RERANKER
    epochs: int = 1
    lr: float = 3e-5
    batch_size: int = 4
    max_length: int = 256
    freeze_layers: int | None = None
    max_questions: int | None = None
    folds: int = 2
    seed: int = 1
    seeds: int = 1


@dataclass(frozen=True)
class Trained:
    place: Path
    tuning: Tuning
    parts: Mapping[str, Sequence[str]]
    """The `identity` of each question that a part learns from. The part `all` comes first."""

    @classmethod
    def read(cls, place: Path) -> Trained:
        if not (path := place / CLAIM).is_file():
            raise QrcdError(f"{place} holds no retriever. Name the --out of `baselines train-retriever`.")
        content = read_json(path)
        check_version(path, content.get("version") if isinstance(content, dict) else None, FORMAT_VERSION)
        try:
            parts = {name: list(questions) for name, questions in content["parts"].items()}
            trained = cls(place, Tuning(**content["settings"]), parts)
            if trained.members(next(iter(parts))):
                return trained
        except (KeyError, TypeError, AttributeError, StopIteration):
            pass
        raise QrcdError(f"{path} was changed since `baselines train-retriever` wrote it.")

    @classmethod
    def load(cls, place: Path) -> Trained:
        trained = cls.read(place)
        if not all(
            (m / FINISHED).is_file() for part in trained.parts for m in trained.members(part).values()
        ):
            raise QrcdError(f"{place} is not finished. Repeat its `baselines train-retriever` command.")
        return trained

    def check_claim(self) -> None:
        """Refuse a folder that holds anything but this very retriever."""
        if not (self.place / CLAIM).is_file():
            if self.place.is_file() or any(path.suffix != ".partial" for path in self.place.glob("*")):
                raise QrcdError(f"{self.place} is not empty and holds no retriever. Choose another --out.")
        elif (stored := self.read(self.place)) != self:
            differences = [
                f"{key.replace('_', '-')} is {value} there, not {getattr(self.tuning, key)}"
                for key, value in asdict(stored.tuning).items()
                if value != getattr(self.tuning, key)
            ]
            raise QrcdError(
                f"{self.place} holds another retriever: {'; '.join(differences) or 'its questions differ'}. "
                "Choose another --out, or repeat the first command to resume it."
            )

    def claim(self) -> None:
        content = {"version": FORMAT_VERSION, "settings": asdict(self.tuning), "parts": self.parts}
        write_json(self.place / CLAIM, content)

    def members(self, part: str) -> dict[int, Path]:
        seeds = range(self.tuning.seed, self.tuning.seed + self.tuning.seeds)
        return {seed: self.place / part / f"seed-{seed}" for seed in seeds}

    def judges(self, identity: str) -> tuple[str, ...]:
        """The models of the first part that did not learn from this question."""
        for part, learned in self.parts.items():
            if identity not in learned:
                return tuple(map(str, self.members(part).values()))
        raise QrcdError(f"Every model in {self.place} learned from the question “{identity}”.")
