from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines.cli import common
from qrcd_eval import QrcdError, load_gold, load_split, terminal
from qrcd_eval.kit import SPLITS, check_output, counted, location, write_file
from qrcd_eval.kit.retrieval import EDITION, NO_ANSWER, as_retrieval, as_text, load_passages

if TYPE_CHECKING:
    from baselines.retriever.signals import Signals


class System(StrEnum):
    abstain = "abstain"
    bm25 = "bm25"
    lexical = "lexical"
    reranked = "reranked"


ALWAYS_ANSWER = "Retrieve passages even where the system would abstain."
CacheOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Where `reranked` keeps its models' outputs.",
        show_default="in the user's cache folder",
        rich_help_panel=common.MACHINE,
    ),
]


def retrieve(
    system: Annotated[
        System,
        typer.Argument(
            help="abstain says “no answer” to everything. bm25 matches stems. lexical adds letter n-grams "
            "and similar training questions. reranked adds a dense retriever and a cross-encoder."
        ),
    ],
    split: Annotated[str, typer.Option(help=f"A split, such as {EDITION.name}/dev, or a file of questions.")],
    out: common.RunOption,
    always_answer: Annotated[bool, typer.Option("--always-answer", help=ALWAYS_ANSWER)] = False,
    device: common.DeviceOption = common.Device.auto,
    cache: CacheOption = None,
) -> None:
    """Write a run that ranks the passages for each question. It never learns from what it predicts."""
    if always_answer and system == System.abstain:
        raise typer.BadParameter("the system abstain never answers.", param_hint="--always-answer")
    if split not in SPLITS and not Path(split).exists():
        names = ", ".join(name for name, files in SPLITS.items() if files.edition == EDITION.name)
        raise QrcdError(f"{split} is neither a file nor one of the splits {names}.")
    given = as_retrieval(load_split(split, answers=False) if split in SPLITS else load_gold(split))
    data = [location(source) for files in SPLITS.values() for source in files.all]
    check_output(out, [given.path, cache, *data])
    if system == System.abstain:
        run = {question: {NO_ANSWER: 1.0} for question in given.questions or given.items}
    elif not given.questions or not all(given.questions.values()):
        raise QrcdError(f"{split} lacks the text of a question. Each line needs an id, a tab and a question.")
    else:
        signals = open_signals(system, device, cache)
        from baselines.retriever.retriever import SYSTEMS, predict

        run = predict(SYSTEMS[system], signals, given.questions, abstain=not always_answer)
    write_file(out, as_text(run, system))
    abstained = sum(NO_ANSWER in passages for passages in run.values())
    terminal.note(f"Wrote {counted(len(run), 'question')} to {out}, {abstained} of them with no answer.")


def open_signals(system: str, device: common.Device, cache: Path | None) -> Signals:
    neural = ["sentence_transformers"] if system == System.reranked else []
    common.require_extra("retrieve", ["bm25s", "Stemmer", *neural])
    from baselines.retriever.models import Models
    from baselines.retriever.signals import Signals

    models = Models(cache, common.monitor(), None if device == common.Device.auto else device.value)
    return Signals(load_passages(), models)
