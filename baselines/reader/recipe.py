"""Recipes: a few experiments in a TOML file, with their published figures."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from baselines.reader.corpora import dev_for
from baselines.reader.settings import Settings
from qrcd_eval import QrcdError
from qrcd_eval.toml_table import TomlTable
from qrcd_eval.wording import advice

FORMAT_VERSION = 1
BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
_KINDS = {"str": str, "int": int, "float": float, "bool": bool}


@dataclass(frozen=True)
class Trial:
    name: str
    """Its folder. Recipes that use one name share the experiment."""
    settings: Settings
    published: float | None
    stride_from: str
    """How the stride was chosen, for the record."""


@dataclass(frozen=True)
class Recipe:
    title: str
    status: str
    test: str | None
    """The split to predict once training is over. Without it, the dev scores are reported."""
    trials: tuple[Trial, ...]

    def only(self, names: Collection[str]) -> Recipe:
        known = [trial.name for trial in self.trials]
        if unknown := [name for name in names if name not in known]:
            raise QrcdError(f"The recipe has no experiment {unknown[0]}. It has {', '.join(known)}.")
        return replace(self, trials=tuple(trial for trial in self.trials if trial.name in names))


def load_recipe(name_or_file: str) -> Recipe:
    path = BUILT_IN.get(name_or_file, Path(name_or_file))
    if not path.exists():
        raise QrcdError(f"{name_or_file} is neither a file nor one of the recipes {', '.join(BUILT_IN)}.")
    table = TomlTable.read(path, FORMAT_VERSION)
    common = table.table("settings")
    shared = _settings(common)
    common.finish()
    trials = tuple(_trial(entry, shared) for entry in table.tables("experiments"))
    if len({trial.name for trial in trials}) < len(trials):
        raise table.error("two experiments have the same name")
    recipe = Recipe(
        table.take("title", str), table.take("status", str, ""), table.take("test", str, None), trials
    )
    table.finish()
    return recipe


def _trial(table: TomlTable, shared: dict[str, Any]) -> Trial:
    name, published, own = table.take("name", str), table.take("published", float, None), _settings(table)
    table.finish()
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise table.error("name becomes a folder, so use only letters, digits and . + - _")
    given = shared | own
    try:
        given["dev"] = given.get("dev") or dev_for(given.get("train", Settings.train))
        stride_from = "the recipe" if "stride" in given else "the default of recipes"
        return Trial(name, Settings.of(**given), published, stride_from)
    except QrcdError as error:
        raise QrcdError(advice(f"{table.where}: ", error.message)) from None


def _settings(table: TomlTable) -> dict[str, Any]:
    given = {}
    for field in fields(Settings):
        kind = _KINDS.get(str(field.type).removesuffix(" | None"))
        value = table.take(field.name, kind, None) if kind else table.strings(field.name)
        if field.name in table.names():
            given[field.name] = value
    return given
