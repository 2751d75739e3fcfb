"""The three tasks for Inspect, which loads this module through the entry point `inspect_ai`."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import asdict
from functools import cache
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from qrcd_eval import QrcdError, Split, score
from qrcd_eval.detect import Selector, choose
from qrcd_eval.documents import Document
from qrcd_eval.mending import FixOptions
from qrcd_eval.model import mean
from qrcd_eval.prompting.prompts import Prompts
from qrcd_eval.registry import SPLITS
from qrcd_eval.replies.files import replies_in
from qrcd_eval.taking import TOP, ReplyCounts

_MESSAGES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


@task
def reading(
    split: str = "2023/dev",
    shots: int = 0,
    seed: int = 0,
    prompt: str | None = None,
    edition: str | None = None,
) -> Task:
    """Find the answers to a question in a given passage of the Qur'an."""
    return _task("reading", split, edition and str(edition), shots=shots, seed=seed, file=prompt)


@task
def whole(
    split: str = "2023-whole/dev",
    retrieved: str | None = None,
    top: int = TOP,
    shots: int = 0,
    seed: int = 0,
    prompt: str | None = None,
) -> Task:
    """Quote the answers to a question from the whole Qur'an, from memory or from retrieved passages."""
    return _task("whole", split, retrieved=retrieved, top=top, shots=shots, seed=seed, file=prompt)


@task
def retrieval(
    split: str = "2023-retrieval/dev",
    retrieved: str | None = None,
    top: int = TOP,
    shots: int = 0,
    seed: int = 0,
    prompt: str | None = None,
) -> Task:
    """As `whole`, but scored by the passages that hold the quotes."""
    return _task("retrieval", split, retrieved=retrieved, top=top, shots=shots, seed=seed, file=prompt)


@cache
def _gold(split: str, edition: str | None) -> Split:
    return Selector(*choose(split), edition=edition).load()


def _task(name: str, split: str, edition: str | None = None, **options: Any) -> Task:
    if name != "reading":  # 2023/dev has the same questions as 2023-whole/dev
        edition = f"2023-{name}"
        split = split.replace("2023/", f"{edition}/") if split in SPLITS else split
    try:
        gold = _gold(split, edition)
        if not gold.task.name.startswith(name):
            raise QrcdError(f"{split} is a split of the {gold.task.name} task, and not of {name}.")
        gold.check_scorable()
        prompts = Prompts(gold, **options)
    except QrcdError as error:
        from inspect_ai._util.error import PrerequisiteError  # which it prints without a traceback

        raise PrerequisiteError(str(error), markup=False) from None
    samples = [
        Sample(
            [_MESSAGES[message["role"]](content=message["content"]) for message in prompts.messages(item)],
            target=[getattr(answer, "text", answer) for answer in gold.items[item.id].answers],
            id=item.id,
            metadata={} if item.shown is None else {"shown": list(item.shown)},
        )
        for item in prompts.items
        if item.id in gold.items
    ]
    return Task(
        MemoryDataset(samples, name=split),
        scorer=answers(split, gold.edition.name),
        metrics=[totals(split, gold.edition.name)],
        score_on_error=True,  # a failed request scores 0, as in `score`
        version=gold.edition.rules,
        metadata={"signature": gold.signature},
    )


@scorer(metrics=[])
def answers(split: str, edition: str) -> Scorer:
    """Reads a reply as `fix` does. The log shows what was taken from it, and why."""

    async def scored(state: TaskState, target: Target) -> Score:
        gold, key = _gold(split, edition), str(state.sample_id)
        record = {"id": key, "response": state.output.model_dump(mode="json"), "metadata": state.metadata}
        document = Document(key, given=[record])
        job = gold.task.job("replies")
        repair = job.from_replies(gold.task, document, replies_in(document), Selector(gold), FixOptions())
        [read] = repair.readings
        return Score(
            value=_totals(repair.run, gold.only([key])),
            answer="\n".join(answer["text"] or answer["offered"] for answer in read["answers"]),
            explanation=read["why"] or json.dumps(read["answers"], ensure_ascii=False, indent=1),
            metadata={"run": repair.run, "counts": asdict(repair.quotes), "epoch": state.epoch},
        )

    return scored


@metric(scores="unreduced")
def totals(split: str, edition: str) -> Metric:
    """What `score` gives the samples that were asked, as a mean over the epochs, and the counts beside it."""

    def total(scores: list[SampleScore]) -> dict[str, float]:
        runs: dict[int, dict[str, Any]] = {}
        summed: Counter[str] = Counter()
        for kept in (sample.score.metadata or {} for sample in scores):
            runs.setdefault(kept["epoch"], {}).update(kept["run"])
            summed.update(kept["counts"])
        counts = ReplyCounts(**summed)
        gold = _gold(split, edition).only({str(sample.sample_id) for sample in scores})
        epochs = [_totals(run, gold) for run in runs.values()]
        beside = {
            "misquote_rate": counts.misquote_rate,
            "inside_shown": counts.inside_shown,
            "dropped": counts.dropped,
            "unread": counts.without_quote,
            "failed": counts.failed,
        }
        means = {key: mean(epoch[key] for epoch in epochs) for key in gold.edition.metrics if epochs}
        return means | {key: value for key, value in beside.items() if value is not None}

    return total


def _totals(run: dict[str, Any], gold: Split) -> dict[str, float]:
    return dict(score(run, gold)) if run else dict.fromkeys(gold.edition.metrics, 0.0)
