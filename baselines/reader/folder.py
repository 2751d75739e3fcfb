"""An experiment's folder, and the versioned JSON files in it.

experiment.json   the settings, the data's checksums and what is learnt; written first, it claims the folder
transfer/         the model after the transfer stage
seed-N/           one member of an ensemble; a single model lies in the folder itself
…/reader.json     how to run that model, and how its training went; written last, it marks it finished
dev.json          the dev run; held-out.json is that of the held-out questions
record.json       the account of the whole experiment
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from baselines.reader.features import TextForm
from baselines.reader.settings import READER_FILE, SPAN_PARTS, Added, HeadName, Settings
from baselines.training.folder import Claim, Stored
from qrcd_eval import Pair, QrcdError
from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.records import Many
from qrcd_eval.tasks.reading.splits import ReadingSplit

FORMAT_VERSION = 4
"""Each version added keys, which earlier files lack. With version 4, `baselines train` got other defaults."""
DEV, HELD_OUT = "dev", "held-out"
_TRAINED_ON_QRCD = re.compile("qrcd|qur.?an.?qa", re.IGNORECASE)


class Design(TextForm):
    """What makes a reader of an encoder. It must be the same in training and in prediction."""

    max_length: int
    stride: int
    head: HeadName = "edges"
    without: Many[str] = ()
    add: Added = ()

    @classmethod
    def of(cls, settings: Settings, form: TextForm) -> Design:
        return cls(**settings.model_dump(include=set(cls.model_fields)), **form.model_dump())

    @property
    def parts(self) -> set[str]:
        return {*SPAN_PARTS, *self.add} - {*self.without}


class Member(Design, Stored):
    """One trained model. Its other keys tell how its training went."""

    model_config = ConfigDict(extra="allow")
    VERSION = FORMAT_VERSION
    FILE = READER_FILE
    edition: str
    threshold: float | None
    """The doubt from which it says "no answer"."""


class Account(Stored):
    """Of a finished experiment. Its other keys are for people to read."""

    model_config = ConfigDict(extra="allow")
    VERSION = FORMAT_VERSION
    FILE = "record.json"
    settings: dict[str, Any]
    members: Many[dict[str, Any]]
    fusion: dict[str, Any] | None
    scores: dict[str, float]


class ExperimentClaim(Claim):
    VERSION = FORMAT_VERSION
    FILE, NOUN, COMMAND, DATA = "experiment.json", "experiment", "train", "data"
    settings: Settings
    data: dict[str, Any]
    text: TextForm | None = None
    trained_on: str
    """The fingerprints of its training pairs."""
    inherited: str = ""
    """Those of the experiments from which its starting weights come."""
    origin: str = ""
    """The model that the first of those experiments started from."""
    has_former_defaults: bool = Field(default=False, exclude=True)

    @classmethod
    def upgraded(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        return content | {"has_former_defaults": version < 4}

    @classmethod
    def of(cls, settings: Settings, pairs: Iterable[Pair], **more: Any) -> ExperimentClaim:
        """For an experiment that will train on these pairs."""
        if before := cls.above(Path(settings.model_id)):
            more["inherited"] = " ".join(sorted({*before.trained_on.split(), *before.inherited.split()}))
            more["origin"] = before.origin or before.settings.model_id
        own = sorted({key for pair in pairs for key in _fingerprints(pair)})
        return cls(settings=settings, trained_on=" ".join(own), **more)

    @classmethod
    def above(cls, place: Path) -> ExperimentClaim | None:
        """`place` is an experiment's folder, or one of its stages."""
        return cls.find(place) or (cls.find(place.parent) if (place / Member.FILE).is_file() else None)

    def check_unseen(self, split: ReadingSplit, allow_learnt: bool) -> list[str]:
        """Refuse a split of which the model has learnt a pair, or else give the warnings about it."""
        own, inherited = set(self.trained_on.split()), set(self.inherited.split())
        sources = {
            "The training data holds": own,
            "The starting weights come from an experiment that trained on": inherited - own,
        }
        warnings = []
        for subject, keys in sources.items():
            if seen := sum(not keys.isdisjoint(_fingerprints(pair)) for pair in split):
                leak = (
                    f"{subject} {seen} of the {len(split)} pairs of {split.name}, "
                    "so scores on it say little about unseen pairs."
                )
                if not allow_learnt:
                    raise QrcdError(f"{leak} Choose another split or model, or add --allow-learnt.")
                warnings.append(leak)
        if _TRAINED_ON_QRCD.search(Path(origin := self.origin or self.settings.model_id).name):
            warnings.append(
                f"By its name, {origin} was already trained on QRCD, and it does not record on which "
                f"pairs. Scores on {split.name} may be too high, and none of them is zero-shot."
            )
        return warnings


def _fingerprints(pair: Pair) -> set[str]:
    """They recognise a pair in another edition or under another id."""
    passage = skeleton(pair.passage)
    keys = (f"{label}|{passage}" for label in (pair.pq_id, skeleton(pair.question)) if label)
    return {hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:12] for key in keys}


def run_file(place: Path, check: str) -> Path:
    return place / f"{check}.json"


def member_folder(out: Path, seed: int, seeds: int) -> Path:
    return out if seeds == 1 else out / f"seed-{seed}"
