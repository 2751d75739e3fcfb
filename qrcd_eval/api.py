"""The public functions that serve every task. docs/scoring/python.md describes them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.checking import check
from qrcd_eval.data import at_hand
from qrcd_eval.detect import NO_SPLIT, Selector, detect, split_of_items
from qrcd_eval.findings import COMMON, Finding, QrcdError, RunError, kept, refuse
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.mending import FixOptions, Fusion, MadeRun, Mender, Repair
from qrcd_eval.model import Result, Run, Split
from qrcd_eval.registry import SPLITS
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation

RunSource = PathLike | Mapping[str, Any] | Sequence[Mapping[str, Any]] | MadeRun
"""A run's path, the run as a dict, a list of records for `fix`, or what `fix` or `fuse` gave."""
SplitChoice = Split | str | Iterable[Any] | Selector | None
"""A loaded split, its name, a list of some of its items, or `None` to find the split from the run's ids."""
_Run = TypeVar("_Run")


def load_split(
    name: str,
    *,
    answers: bool = True,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
) -> Split:
    """A named split, such as `2022/dev`, downloaded on first need.

    With `answers=False`, a test split is the input that systems predict on, and its gold is not read.
    """
    return Selector(name, None, edition, as_segmenter(segmenter), cutoff).load(answers=answers)


def load_gold(
    path: PathLike,
    *,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
    collection: PathLike | None = None,
) -> Split:
    """A gold file of your own. Without `edition`, the file decides the task and its rules.

    For retrieval, `collection` names the file of the documents, if they are not the Qur'an's passages.
    """
    documents = None if collection is None else TextFile.read(collection)
    return Selector(None, path, edition, as_segmenter(segmenter), cutoff, documents).load()


def as_segmenter(choice: str | Segmenter) -> Segmenter:
    return load_segmenter(choice) if isinstance(choice, str) else choice


def several(runs: Sequence[_Run]) -> Sequence[_Run]:
    """A path or a dict is iterable too, and must not pass for a list of runs."""
    if isinstance(runs, str | os.PathLike | Mapping) or not runs:
        raise QrcdError("Give a list of one or more runs.")
    return runs


def load_segmenter(name: str = "table", jar: PathLike | None = None) -> Segmenter:
    """The segmenter `table`, `farasa` or `none`. `jar` names Farasa's jar."""
    if name == "table":
        return table()
    if name == "none":
        return Segmenter()
    if name == "farasa":
        from qrcd_eval.arabic.farasa import Farasa

        return Farasa(jar)
    raise QrcdError(f"There is no segmenter {name!r}. Choose table, farasa or none.")


def as_selector(choice: SplitChoice, run: object = None) -> Selector:
    """Where nothing is chosen, a run that the program made keeps the data that it was made for."""
    if choice is None and isinstance(run, MadeRun) and (made_for := run.split):
        return Selector(made_for.name if made_for.name in SPLITS and not made_for.has_answers else made_for)
    if isinstance(choice, Selector):
        return choice
    if choice is None or isinstance(choice, Split | str):
        return Selector(choice)
    if isinstance(choice, Iterable) and (split := split_of_items(choice)):
        return Selector(split)
    raise QrcdError(
        f"{choice!r:.60} is no split. Give a split's name, what load_split or load_gold returns, "
        "or a list of one or more of its items."
    )


def _given(source: RunSource) -> object:
    return source.run if isinstance(source, MadeRun) else source


def read_run(source: RunSource, choice: SplitChoice = None) -> Run:
    """Raises `RunError` where there is no run to look into; other findings are in the result."""
    return detect(_given(source), as_selector(choice, source)).run()


def score(run: RunSource, split: SplitChoice = None, *, only_answered: bool = False) -> Result:
    """Score a run, given as a path or a dict. Raises `RunError` where a number would be a guess.

    With `only_answered`, the items that the run lacks are left out, where they would score 0.
    """
    selector = as_selector(split, run)
    parsed = read_run(run, selector)
    result = evaluate(parsed, selector.split_for(parsed))
    return on_answered([result])[0] if only_answered else result


def evaluate(parsed: Run, gold: Split) -> Result:
    """Score a run that has been read."""
    gold.check_scorable()
    findings = check(parsed, gold)
    refuse(parsed.name, findings)
    noticed = tuple(finding for finding in findings if finding.code != "file-name")
    return Result.of(parsed.name, gold, gold.task.score(parsed, gold), parsed.answers, noticed)


def as_result(run: RunSource | Result, split: SplitChoice) -> Result:
    return run if isinstance(run, Result) else score(run, split)


def on_answered(results: Sequence[Result]) -> list[Result]:
    """The results on the items that all of the runs answer. Saying "no answer" is answering."""
    shared = set.intersection(*(result.per_item.keys() & result.answers.keys() for result in results))
    if not shared:
        split, runs = results[0].split, " and ".join(result.run for result in results)
        raise QrcdError(
            f"No judged {split.task.item} of {split.name} is answered by {runs}: nothing is left to score."
        )
    return [result.only(shared) for result in results]


def explain(
    run: RunSource | Result, split: SplitChoice = None, *, only_answered: bool = False
) -> Explanation:
    """Where the points went; the worst questions; and the score by kind of item."""
    from qrcd_eval.explaining import explainer

    result = as_result(run, split)
    result = on_answered([result])[0] if only_answered else result
    return explainer(result).run()


def explain_pair(run: RunSource | Result, pq_id: str, split: SplitChoice = None) -> Any:
    """One item's answers and the arithmetic of its score. For the reading task, a `PairExplanation`."""
    from qrcd_eval.explaining import explainer

    result = as_result(run, split)
    gold, item = result.split, result.split.task.item
    if pq_id not in gold.items:
        reason = "was never judged" if pq_id in gold.unjudged else f"is not a {item} of {gold.name}"
        if gold.whole and pq_id in gold.whole.items:
            reason = "is not answered by the run"
        raise QrcdError(f"{pq_id} {reason}. Name a {item} such as {next(iter(gold.items))}.")
    return explainer(result).item(pq_id)


@dataclass(frozen=True)
class Report:
    run: str
    split: str | None
    findings: tuple[Finding, ...]
    unchecked: str | None = None
    """What could not be checked, and why."""
    id_key: str = field(default="item", repr=False)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    def passes(self, strict: bool = False) -> bool:
        """No error; with `strict`, no warning either, so that the organisers' checker accepts the run."""
        return not (self.findings if strict else self.errors)


def validate(run: RunSource, split: SplitChoice = None) -> Report:
    """Check a run, given as a path or a dict. It needs no gold; without data, it checks the format."""
    selector = as_selector(split, run)
    try:
        parsed = read_run(run, selector)
    except RunError as error:
        return Report(error.run, None, error.findings)
    task, name = parsed.task, selector.name_for(parsed)
    files = task.catalog.splits.get(name or "")
    spares_download = bool(files and at_hand(files.gold) and not at_hand(files.input))
    data = selector.data_for(parsed, answers=spares_download)
    if data.split:
        return Report(parsed.name, name, check(parsed, data.split), None, task.id_key)
    unknown = [COMMON.finding("unknown-split", NO_SPLIT)] if name is None else []
    findings = kept(chain(parsed.findings, task.check(parsed, data.settings, None), unknown))
    unchecked = (
        f"Only the format was checked. Could not check the ids, missing {task.item}s, "
        f"or the answers against the passages. {data.unknown}"
    )
    return Report(parsed.name, name, findings, unchecked, task.id_key)


def fix(run: RunSource, split: SplitChoice = None, *, encoding: str | None = None, **options: Any) -> Repair:
    """A copy of the run that the organisers' checker accepts. Fixing that again changes nothing.

    The options are those of `FixOptions`. A language model's replies become a run too.
    """
    chosen, selector = FixOptions(**options), as_selector(split, run)
    fields = chosen.id_field, chosen.reply_field
    is_replies = chosen.replies or chosen.retrieved or any(fields)
    task, document, replies = detect(_given(run), selector, encoding, fields if is_replies else None)
    if replies is not None:
        repair: Repair = task.job("replies").from_replies(task, document, replies, selector, chosen)
        if not repair.run:
            lost = "".join(f" {loss}." for loss in repair.lost)
            raise QrcdError(
                f"{document.name}: no answer would be left, so it scores 0. {repair.quotes}{lost}"
            )
        return repair
    mender: Mender = task.job("mending").MENDER(task, selector, chosen)
    return mender.repair(document)


def fuse(
    runs: Sequence[RunSource], method: str | None = None, split: SplitChoice = None, *, abstain: float = 0.5
) -> Fusion:
    """Pool the runs' answers and rank them again. No gold answer is read.

    The method is the task's first unless one is named: `mean`, for reading. Where "no answer" is an answer,
    the result says so if more than the share `abstain` of the runs do.
    """
    selector = as_selector(split)
    first, *others = parsed = [read_run(source, selector) for source in several(runs)]
    task = first.task
    if other := next((run for run in others if run.task != task), None):
        raise QrcdError(
            f"{first.name} is a {task.name} run, and {other.name} a {other.task.name} run. "
            "Fuse runs of one task."
        )
    job = task.job("fusion")
    if method is not None and method not in task.fusion_methods:
        raise QrcdError(
            f"There is no fusion method {method!r} for {task.name}. Choose {', '.join(task.fusion_methods)}."
        )
    data = selector.data_for(max(parsed, key=lambda run: len(run.answers)))
    for run in parsed:
        refuse(run.name, run.findings)
        data.fitting(run)
    fusion: Fusion = job.fuse(parsed, data, method or task.fusion_methods[0], abstain)
    notes = [f"The runs were not checked against a split. {data.unknown}"] if data.unknown else []
    if partial := sum(any(key not in run.answers for run in parsed) for key in fusion.run):
        notes.append(f"Some runs lack {counted(partial, task.item)}; these were fused from the other runs.")
    return replace(fusion, notes=(*notes, *fusion.notes))
