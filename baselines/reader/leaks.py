"""Noticing that a model has been trained on the pairs on which it is scored."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from baselines.reader import folder
from baselines.reader.settings import MODELS
from qrcd_eval import Pair
from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.tasks.reading.splits import ReadingSplit

_TRAINED_ON_QRCD = re.compile("qrcd|qur.?an.?qa", re.IGNORECASE)


def fingerprints(pair: Pair) -> set[str]:
    """They recognise a pair in another edition or under another id."""
    passage = skeleton(pair.passage)
    keys = (f"{label}|{passage}" for label in (pair.pq_id, skeleton(pair.question)) if label)
    return {hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:12] for key in keys}


@dataclass(frozen=True)
class Exposure:
    """What a model has been trained on, here and before."""

    trained_on: frozenset[str] = frozenset()
    inherited: frozenset[str] = frozenset()
    """The fingerprints of the experiments from which its starting weights come."""
    origin: str = ""
    """The model that the first of those experiments started from."""

    @classmethod
    def of_training(cls, model_id: str, pairs: Iterable[Pair]) -> Exposure:
        before = cls.of_folder(Path(model_id))
        own = frozenset(key for pair in pairs for key in fingerprints(pair))
        return cls(own, before.trained_on | before.inherited, before.origin or model_id)

    @classmethod
    def of_folder(cls, place: Path) -> Exposure:
        """`place` is an experiment's folder, or one of its stages."""
        homes = [place, place.parent] if (place / folder.READER).is_file() else [place]
        path = next((home / folder.CLAIM for home in homes if (home / folder.CLAIM).is_file()), None)
        if path is None:
            return cls()
        claim = folder.read_versioned(path)
        model = claim["settings"]["model"]
        return cls(
            frozenset(claim["trained_on"].split()),
            frozenset(claim.get("inherited", "").split()),
            claim.get("origin", MODELS.get(model, model)),
        )

    def store(self) -> dict[str, str]:
        own, inherited = (" ".join(sorted(keys)) for keys in (self.trained_on, self.inherited))
        return {"trained_on": own, "inherited": inherited, "origin": self.origin}

    def warnings(self, split: ReadingSplit) -> Iterator[str]:
        sources = {
            "The training data holds": self.trained_on,
            "The starting weights come from an experiment that trained on": self.inherited - self.trained_on,
        }
        for subject, keys in sources.items():
            if seen := sum(not keys.isdisjoint(fingerprints(pair)) for pair in split):
                yield (
                    f"{subject} {seen} of the {len(split)} pairs of {split.name}, "
                    "so scores on it say little about unseen pairs."
                )
        if _TRAINED_ON_QRCD.search(Path(self.origin).name):
            yield (
                f"By its name, {self.origin} was already trained on QRCD, and it does not record on which "
                f"pairs. Scores on {split.name} may be too high, and none of them is zero-shot."
            )
