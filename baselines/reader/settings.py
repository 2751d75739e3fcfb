"""What an experiment is: its settings with their defaults, and the recipes that list experiments."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from baselines.reader.corpora import dev_for
from baselines.training.folder import Count, Rate, Training
from baselines.training.job import Machine, Schedule
from qrcd_eval import QrcdError
from qrcd_eval.records import Many, Record

MODELS = {
    "mminilm": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "xlm-roberta-large": "FacebookAI/xlm-roberta-large",
    "araelectra": "aubmindlab/araelectra-base-discriminator",
    "araelectra-generator": "aubmindlab/araelectra-base-generator",
    "arabert": "aubmindlab/bert-base-arabertv2",
    "camelbert-mix": "CAMeL-Lab/bert-base-arabic-camelbert-mix",
    "camelbert-ca": "CAMeL-Lab/bert-base-arabic-camelbert-ca",
    "mbert-cased": "google-bert/bert-base-multilingual-cased",
    "mbert-uncased": "google-bert/bert-base-multilingual-uncased",
    "araelectra-soqal": "Damith/AraELECTRA-discriminator-SOQAL",
    "araelectra-qrcd": "Damith/AraELECTRA-discriminator-QuranQA",
}
BEST: dict[str, Any] = {
    "head": "spans",
    "model": "mminilm",
    "epochs": 2,
    "lr": 1e-4,
    "freeze_embeddings": True,
    "dropout": 0.0,
    "transfer": ("tydi-dev", "arcd"),
    "transfer_epochs": 1,
    "add": ("commentary",),
}
"""The default reader, where it differs from the paper's."""
SPAN_PARTS = ("length", "verses", "overlap", "roots", "clauses", "inside", "marks")
"""What every span head has, unless it is `without` them."""
READER_FILE = "reader.json"
BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}

HeadName = Literal["spans", "edges"]
Added = Many[Literal["commentary", "retrieval"]]
"""The parts that search the whole Qur'an. Only stored models and recipes have `retrieval`."""


class Settings(Training):
    """The fields' own defaults are the paper's system, and hold for a key that a stored experiment lacks."""

    model: str = "araelectra"
    epochs: Annotated[int, Field(ge=0)] = 5
    lr: Rate = 2e-5
    batch_size: Count = 8
    max_length: Annotated[int, Field(ge=32)] = 384
    head: HeadName = "edges"
    train: str = "2022/train"
    dev: str = "2022/dev"
    holdout: Annotated[int, Field(ge=2)] | None = None
    train_on_dev: bool = False
    max_train_pairs: Count | None = None
    transfer: Many[str] = ()
    transfer_epochs: Count = 2
    warmup: Annotated[float, Field(ge=0, le=1)] = 0.1
    stride: Annotated[int, Field(ge=0)] = 128
    freeze_embeddings: bool = False
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    without: Many[str] = ()
    add: Added = ()
    fusion: Literal["mean", "present", "expected", "best"] = "mean"
    abstain: Annotated[
        Literal["held-out", "never"], BeforeValidator(lambda rule: "held-out" if rule == "own" else rule)
    ] = "held-out"
    """Formats 1 to 3 also had `own`, which abstained without proof of a gain."""

    @classmethod
    def of(cls, given: Mapping[str, Any], where: object = "The settings") -> Settings:
        """What is not given is as in the best reader, or for the head `edges` as in the paper."""
        defaults = {} if given.get("head") == "edges" else BEST
        if isinstance(length := given.get("max_length"), int):
            defaults = defaults | {"stride": length // 3}
        chosen = cls.checked({**defaults, **given}, where)
        derived: dict[str, Any] = {
            "dev": given.get("dev") or dev_for(chosen.train),
            "without": tuple(sorted(set(chosen.without) - {"commentary"})),
            "add": tuple(sorted(set(chosen.add) - set(chosen.without))),
        }
        # The sample is for a quick trial, and a trained reader would unlearn its task.
        if "transfer" not in given and (chosen.train == "sample" or Path(chosen.model, READER_FILE).exists()):
            derived["transfer"] = ()
        return chosen.model_copy(update=derived)

    @field_validator("without")
    @classmethod
    def _known_parts(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not set(names) <= {*SPAN_PARTS, "commentary"}:
            raise ValueError(f"takes {', '.join(SPAN_PARTS)} and commentary")
        return names

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.stride > self.max_length // 2:
            raise ValueError("stride, the overlap of windows, must be at most half of max_length")
        if self.head == "spans" and self.fusion != "mean":
            raise ValueError("the head spans always averages its probabilities, so fusion must stay mean")
        if self.head == "edges" and (self.without or self.add):
            raise ValueError("only the head spans has parts to leave out or add")
        return self

    @property
    def model_id(self) -> str:
        return MODELS.get(self.model, self.model)

    def schedule(self, seed: int, is_transfer: bool = False) -> Schedule:
        epochs = self.transfer_epochs if is_transfer else self.epochs
        return replace(super().schedule(seed), epochs=epochs, warmup=self.warmup)


@dataclass(frozen=True)
class Runtime(Machine):
    """How a reader is run. None of it decides what the reader learns."""

    farasa_jar: str | None = None
    allow_learnt: bool = False


class Entry(Record):
    """An experiment of a recipe. Its other keys are settings."""

    model_config = ConfigDict(extra="allow")
    name: str
    """Its folder. Recipes that use one name share the experiment."""
    published: float | None = None

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w.+-]*", name):
            raise ValueError("becomes a folder, so use only letters, digits and . + - _")
        return name


class Recipe(Record):
    VERSION = 2
    title: str
    status: str = ""
    test: str | None = None
    """The split to predict once training is over. Without it, the dev scores are reported."""
    settings: dict[str, Any] = Field(default_factory=dict)
    experiments: Annotated[Many[Entry], Field(min_length=1)]

    @classmethod
    def upgraded(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """An experiment of version 1 keeps the defaults that it had then."""
        shared, entries = content.get("settings", {}), content.get("experiments")
        if version == 1 and isinstance(shared, dict) and isinstance(entries, list):
            for entry in filter(lambda entry: isinstance(entry, dict), entries):
                given = shared | entry
                spans = {"epochs": 3, "transfer": [], "add": []} if given.get("head") == "spans" else {}
                entry.update({"head": "edges", "stride": 128} | spans | given)
        return content

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if len({entry.name for entry in self.experiments}) < len(self.experiments):
            raise ValueError("two experiments have the same name")
        return self


class Trial(NamedTuple):
    name: str
    settings: Settings
    published: float | None


def load_recipe(name_or_file: str, only: Collection[str] = ()) -> tuple[Recipe, list[Trial]]:
    path = BUILT_IN.get(name_or_file, Path(name_or_file))
    if not path.exists():
        raise QrcdError(f"{name_or_file} is neither a file nor one of the recipes {', '.join(BUILT_IN)}.")
    recipe = Recipe.read(path)
    names = [entry.name for entry in recipe.experiments]
    if unknown := [name for name in only if name not in names]:
        raise QrcdError(f"The recipe has no experiment {unknown[0]}. It has {', '.join(names)}.")
    trials = []
    for entry in recipe.experiments:
        if not only or entry.name in only:
            given = recipe.settings | (entry.model_extra or {})
            settings = Settings.of(given, f"{path}, experiment {entry.name}")
            trials.append(Trial(entry.name, settings, entry.published))
    return recipe, trials
