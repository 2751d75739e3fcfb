"""Reciprocal rank fusion. It needs only ranks, so the runs' scores may be on any scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from qrcd_eval.findings import RunError
from qrcd_eval.io import PathLike, write_file
from qrcd_eval.mending import Fusion
from qrcd_eval.model import check_split
from qrcd_eval.selection import Selector
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.metrics import abstains
from qrcd_eval.tasks.retrieval.runs import Hit, RetrievalRun, RunDict, as_text, falling, ranking
from qrcd_eval.wording import counted

DAMPING = 60
"""The customary constant of the method: a passage gets 1 / (60 + rank) from each run."""


@dataclass(frozen=True)
class RetrievalFusion(Fusion):
    tag: str = "rrf"

    def write(self, path: PathLike) -> None:
        write_file(path, as_text(self.run, self.tag))


def fuse(runs: Sequence[RetrievalRun], selector: Selector, abstain: float) -> Fusion:
    split, reason = selector.passages_for(max(runs, key=lambda run: len(run.answers)))
    for run in runs:
        findings = [*run.findings, split and check_split(run, split)]
        if refusals := [found for found in findings if found and found.blocks_scoring]:
            raise RunError(run.name, refusals)
    cutoff = split.cutoff if split else selector.cutoff or EDITION.cutoff

    fused: RunDict = {}
    for question in dict.fromkeys(question for run in runs for question in run.answers):
        rankings = [ranking(run.answers[question]) for run in runs if question in run.answers]
        hits = _by_reciprocal_rank(rankings)[:cutoff]
        outvoted = sum(map(abstains, rankings)) > abstain * len(rankings)
        fused[question] = falling(hits) if hits and not outvoted else {NO_ANSWER: 1.0}
    notes = [f"The runs were not checked against a split. {reason}"] if reason else []
    if partial := sum(any(question not in run.answers for run in runs) for question in fused):
        notes.append(f"Some runs lack {counted(partial, 'question')}; these were fused from the other runs.")
    return RetrievalFusion(fused, tuple(notes))


def _by_reciprocal_rank(rankings: Sequence[Sequence[str]]) -> list[Hit]:
    """A tie goes to the id that sorts last, as in scoring, so the order of the runs does not matter."""
    votes: dict[str, list[float]] = {}
    for passages in rankings:
        for rank, passage in enumerate(passages, 1):
            if passage != NO_ANSWER:
                votes.setdefault(passage, []).append(1 / (DAMPING + rank))
    hits = [Hit(passage, math.fsum(shares)) for passage, shares in votes.items()]
    return sorted(hits, key=lambda hit: (hit.score, hit.passage), reverse=True)
