"""Mending a run. Every task goes through the same steps, and supplies what is its own in a `Mender`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol

from qrcd_eval.detect import Data, Selector
from qrcd_eval.documents import Document
from qrcd_eval.findings import Finding, QrcdError, RunError, refuse
from qrcd_eval.io import PathLike, write_file, write_json
from qrcd_eval.model import AnyTask, Split
from qrcd_eval.wording import counted, flag

LEFT_OUT = 'left out, which is not "no answer"; it scores 0'


@dataclass(frozen=True)
class FixOptions:
    """With none of them, the ranking stays as it is."""

    order: str | None = None
    """`list`, `rank` or `score`: what decides where they disagree."""
    snap: bool = False
    nearest: bool = False
    reindex: bool = False
    drop_wasted: bool = False
    drop_outside: bool = False
    keep_ranks: bool = False
    replies: bool = False
    """Whether any texts by id are a language model's replies."""
    id_field: str | None = None
    reply_field: str | None = None
    """Dotted paths into the records of replies."""
    retrieved: PathLike | None = None
    top: int | None = None
    """The retrieval run whose `top` passages the model was shown."""

    def __post_init__(self) -> None:
        if self.top is not None and (self.top < 1 or not self.retrieved):
            raise QrcdError(f"--top {self.top} must be 1 or more, and goes with --retrieved RUN.")
        if self.order not in (None, "list", "rank", "score"):
            raise QrcdError(f"There is no order {self.order!r}. Choose list, rank or score.")
        if self.keep_ranks and self.drop_outside:
            raise QrcdError("Give --keep-ranks or --drop-outside, not both.")

    def only(self, known: Collection[str], task: AnyTask) -> None:
        """Refuse the options that mean nothing to a task, rather than ignore them."""
        for name in (own.name for own in fields(self) if own.name not in known):
            if value := getattr(self, name):
                raise QrcdError(f"{flag(name, value)} does not apply to {task.name} runs. Leave it out.")


class Change(NamedTuple):
    what: str
    item: str | None = None
    position: int | None = None
    """The answer's place in the input's list, from 1."""

    @property
    def place(self) -> str:
        return f"{self.item}, answer {self.position}" if self.position else str(self.item)

    def __str__(self) -> str:
        return f"{self.place}: {self.what}" if self.item is not None else self.what


class Tally(Protocol):
    """What a task counted while it mended. `str` gives it as a sentence."""

    def to_dict(self) -> Mapping[str, object]: ...


@dataclass(frozen=True)
class MadeRun:
    """A run that the program made. Every function that takes a run takes this too."""

    run: dict[str, Any] = field(repr=False)
    split: Split | None = field(default=None, kw_only=True, repr=False, compare=False)
    """The data that the run was made for, if any was needed."""
    as_text: Callable[[Any], str] | None = field(default=None, kw_only=True, repr=False, compare=False)
    """For a task whose runs are not JSON."""

    def write(self, path: PathLike) -> None:
        """Save the run as the organisers take it."""
        if self.as_text:
            write_file(path, self.as_text(self.run))
        else:
            write_json(path, self.run)


@dataclass(frozen=True)
class Repair(MadeRun):
    changes: tuple[Change, ...]
    quotes: Tally | None = field(default=None, kw_only=True)
    lost: tuple[str, ...] = field(default=(), kw_only=True, repr=False)
    """What the input had and the run has not, although nobody asked for that."""
    readings: tuple[Mapping[str, Any], ...] = field(default=(), kw_only=True, repr=False)
    """For each of a model's replies, what was taken from it, and why."""

    def unmended(self, findings: Sequence[Finding]) -> list[str]:
        """What is still wrong, given the findings of the mended run."""
        faults = (
            (sum(found.severity == "error" for found in findings), "finding", "for which it is not valid"),
            (sum(found.code == "not-in-passage" for found in findings), "answer", "not in the passage"),
        )
        return [*(f"{counted(number, noun)} {what}" for number, noun, what in faults if number), *self.lost]


@dataclass(frozen=True)
class Fusion(MadeRun):
    notes: tuple[str, ...] = ()
    """What was done to the inputs on the way, and what could not be checked."""


class Entry(NamedTuple):
    position: int
    fields: dict[str, Any]
    """A copy of the answer as the run gives it, fields of the user's own included."""


class Draft:
    """One item's answers while they are being mended."""

    def __init__(self, item: str, answers: Iterable[Mapping[str, Any]]) -> None:
        self.item = item
        self.given = list(answers)
        self.entries = [Entry(position, dict(answer)) for position, answer in enumerate(self.given, 1)]
        self.left_out = False
        self.changes: list[Change] = []
        self.refusals: list[Finding] = []

    def log(self, what: str, entry: Entry | None = None) -> None:
        self.changes.append(Change(what, self.item, entry.position if entry else None))

    def leave_out(self, why: str) -> None:
        self.left_out = True
        self.log(why)

    def drop(self, reason: Callable[[Entry], str | None]) -> None:
        """Remove the entries for which there is a reason."""
        kept = []
        for entry in self.entries:
            if why := reason(entry):
                self.log(f"dropped, {why}", entry)
            else:
                kept.append(entry)
        self.entries = kept

    def drop_repeats(self, identity: Callable[[Entry], Hashable]) -> None:
        first: dict[Hashable, Entry] = {}
        self.drop(lambda entry: None if first.setdefault(identity(entry), entry) is entry else "a repeat")

    def reorder(self, by: str, ordered: list[Entry]) -> None:
        if [entry.position for entry in ordered] != [entry.position for entry in self.entries]:
            self.log(f"sorted by {by}: {', '.join(str(entry.position) for entry in ordered)}")
        self.entries = ordered


class Mender:
    """A task's module `mending` names its subclass `MENDER`. One of them serves one run."""

    data: Data

    def __init__(self, task: AnyTask, selector: Selector, options: FixOptions) -> None:
        self.task, self.selector, self.options = task, selector, options
        self.changes: list[Change] = []
        """Those to the whole file."""

    def repair(self, document: Document) -> Repair:
        if document.encoding != "utf-8":
            self.changes.append(Change("re-encoded as plain UTF-8"))
        run, answers = self.read(document)
        refuse(run.name, run.findings, self.mendable())
        self.data = self.find_data(run).fitting(run)
        return self.finish(run.name, [Draft(item, given) for item, given in answers.items()])

    def finish(self, name: str, drafts: Sequence[Draft]) -> Repair:
        for draft in drafts:
            self._mend(draft)
        if refusals := [refusal for draft in drafts for refusal in draft.refusals]:
            raise RunError(name, refusals)
        if not (run := self.run_of(drafts)):
            raise QrcdError(f"{name}: no answer would be left. `qrcd-eval validate` says why.")
        changes = (*self.changes, *(change for draft in drafts for change in draft.changes))
        return self.with_details(Repair(run, changes, split=self.data.split))

    def _mend(self, draft: Draft) -> None:
        self.order(draft)
        self.place(draft)
        if draft.refusals:
            return
        if self.options.drop_wasted:
            self.drop_wasted(draft)
        if len(draft.entries) > (cutoff := self.data.cutoff):
            counting = set(map(id, self.counting(draft)))
            draft.drop(lambda e: None if id(e) in counting else f"not among the {cutoff} that count")
        self.renumber(draft)

    # A task's own steps, in the order in which they are taken.

    def read(self, document: Document) -> tuple[Any, Mapping[str, Sequence[Mapping[str, Any]]]]:
        """The run, and each item's answers as they are listed."""
        raise NotImplementedError

    def mendable(self) -> Collection[str]:
        """The codes of the refusals that its steps remove."""
        return ()

    def find_data(self, run: Any) -> Data:
        return self.selector.data_for(run)

    def order(self, draft: Draft) -> None:
        """Put the best answer first."""

    def place(self, draft: Draft) -> None:
        """Make each answer point to what it means."""

    def drop_wasted(self, draft: Draft) -> None:
        """Drop the answers that can earn nothing."""

    def counting(self, draft: Draft) -> Sequence[Entry]:
        return draft.entries[: self.data.cutoff]

    def renumber(self, draft: Draft) -> None:
        """Make ranks and scores agree with the order."""

    def run_of(self, drafts: Sequence[Draft]) -> dict[str, Any]:
        return {d.item: [entry.fields for entry in d.entries] for d in drafts if not d.left_out}

    def with_details(self, repair: Repair) -> Repair:
        return repair
