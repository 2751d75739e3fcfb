"""Reading's steps of mending: other shapes of a run, answers' texts, and their ranks and scores."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from qrcd_eval.detect import Data, Selector
from qrcd_eval.documents import ID_KEYS, LIST_KEYS, TEXT_KEYS, Document, first_key, id_of, is_gold, once
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.mending import LEFT_OUT, Change, Draft, Entry, FixOptions, Mender, Repair
from qrcd_eval.model import AnyTask, Split
from qrcd_eval.quotes.counts import QuoteCounts
from qrcd_eval.quran.alignment import Alignment, align
from qrcd_eval.replies.denials import says_no_answer
from qrcd_eval.tasks.reading import indices
from qrcd_eval.tasks.reading.indices import answer_of
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.reading.pap import PapJudge
from qrcd_eval.tasks.reading.runs import (
    END,
    RULES,
    START,
    Answer,
    RunDict,
    as_number,
    describe,
    falling,
    has_terms,
    has_word_pieces,
    name_shape,
    to_dict,
)
from qrcd_eval.wording import quote

SCORE_KEYS = ("score", "probability")


def abstains(draft: Draft) -> bool:
    """Whether the system itself gave no answer, as against answers that could not be used."""
    return all(not given["answer"].strip() or says_no_answer(given["answer"]) for given in draft.given)


class SpanMender(Mender):
    """For answers that are spans of a passage, as a text or with token indices too."""

    def __init__(self, task: AnyTask, selector: Selector, options: FixOptions) -> None:
        super().__init__(task, selector, options)
        self._ambiguous: set[str | None] = set()

    @property
    def indexed(self) -> bool:
        """Whether answers have token indices. Then `[]` says "no answer"."""
        return True

    def pair_of(self, draft: Draft, entry: Entry) -> Pair | None:
        """The passage that the answer should stand in, if it is known."""
        raise NotImplementedError

    def keep_rank(self, draft: Draft, entry: Entry, pair: Pair) -> str:
        """Let an answer without a place take its rank, and say how."""
        raise NotImplementedError

    def identity(self, draft: Draft, entry: Entry) -> Hashable | None:
        """What makes two answers the same, or None for one that can earn nothing."""
        raise NotImplementedError

    def read(self, document: Document) -> tuple[Any, Mapping[str, Sequence[Mapping[str, Any]]]]:
        run = self.task.read_run(document)
        self._ambiguous = {finding.item for finding in run.findings if finding.code == "rank-order"}
        return run, {str(key): answers for key, answers in document.value.items()}

    def mendable(self) -> Collection[str]:
        return ["rank-order"] if self.options.order else []

    def order(self, draft: Draft) -> None:
        if (key := self.options.order) not in ("rank", "score"):
            return
        numbers = {entry.position: as_number(entry.fields.get(key)) for entry in draft.entries}
        if None not in numbers.values():
            sign = -1 if key == "score" else 1
            draft.reorder(key, sorted(draft.entries, key=lambda entry: sign * (numbers[entry.position] or 0)))
        elif draft.item in self._ambiguous:
            message = f"An answer has no usable {key}, so sorting by it cannot settle the ranking."
            draft.refusals.append(RULES.finding("rank-order", message, draft.item))

    def place(self, draft: Draft) -> None:
        taken: dict[str, set[TokenSpan | None]] = defaultdict(set)

        def reason_to_drop(entry: Entry) -> str | None:
            if (pair := self.pair_of(draft, entry)) is None:
                return self.without_passage(draft, entry)
            if self.options.snap or self.options.nearest:
                self._snap(draft, entry, pair)
            if self.options.drop_outside and not pair.holds(entry.fields["answer"]):
                return "not in the passage"
            own, segmenter = taken[pair.passage], self.data.segmenter
            if (
                self.indexed
                and (lost := indices.mend_indices(draft, entry, pair, own, segmenter, self.options))
                is not None
            ):
                return self._without_place(draft, entry, pair, lost)
            own.add(answer_of(entry).span)
            return None

        draft.drop(reason_to_drop)

    def without_passage(self, draft: Draft, entry: Entry) -> str | None:
        """Why to drop an answer whose passage is not known."""
        usable = not self.indexed or indices.sized(entry)
        return None if usable else "no usable indices, and no passage to find them in"

    def _snap(self, draft: Draft, entry: Entry, pair: Pair) -> None:
        text = entry.fields["answer"]
        if pair.holds(text) and (text in pair.passage or not has_word_pieces(text)):
            return
        if found := align(pair, text):
            entry.fields["answer"] = found.text
            draft.log(f"{quote(text)} moved onto the passage's {quote(entry.fields['answer'])}", entry)
        elif self.options.nearest and found.nearest:
            indices.move_to_nearest(draft, entry, found)

    def _without_place(self, draft: Draft, entry: Entry, pair: Pair, found: Alignment) -> str | None:
        if not has_terms(text := entry.fields["answer"], self.data.segmenter):
            return "no term in it counts"
        if self.options.drop_outside:
            return "not in the passage"
        if self.options.keep_ranks:
            draft.log(f"{quote(text)} is {found.reason}; {self.keep_rank(draft, entry, pair)}", entry)
        else:
            draft.refusals.append(indices.refusal(draft, entry, found))
        return None

    def drop_wasted(self, draft: Draft) -> None:
        draft.drop(lambda entry: "empty or only stop words" if self.identity(draft, entry) is None else None)
        draft.drop_repeats(lambda entry: self.identity(draft, entry))

    def renumber(self, draft: Draft) -> None:
        """Ranks 1, 2, 3… and strictly falling scores, in the list's order."""
        scores = falling([as_number(entry.fields.get("score")) for entry in draft.entries])
        for rank, (entry, score) in enumerate(zip(draft.entries, scores, strict=True), 1):
            wrong = {
                "rank": type(entry.fields.get("rank")) is not int or entry.fields["rank"] != rank,
                "score": answer_of(entry).score != score,
            }
            done = []
            for key, value in ("rank", rank), ("score", score):
                if wrong[key]:
                    was = describe(entry.fields[key]) if key in entry.fields else "missing"
                    done.append(f"{key} set to {value}, was {was}")
                if wrong[key] or type(entry.fields[key]) not in (int, float):
                    entry.fields[key] = value
            if done:
                draft.log("; ".join(done), entry)
        if draft.entries or draft.left_out:
            return
        if not self.indexed:
            draft.leave_out("left out, having no answer; it scores 0")
        elif not abstains(draft):
            draft.leave_out(LEFT_OUT)
        elif draft.given:
            draft.log('now says "no answer"')


class ReadingMender(SpanMender):
    def __init__(self, task: AnyTask, selector: Selector, options: FixOptions) -> None:
        super().__init__(task, selector, options)
        self._looks_up = options.snap or options.nearest or options.drop_outside
        self._counts = QuoteCounts()

    @property
    def indexed(self) -> bool:
        return bool(self.data.edition.positional)

    def read(self, document: Document) -> tuple[Any, Mapping[str, Sequence[Mapping[str, Any]]]]:
        value = document.value
        if (shape := name_shape(value)) and not is_gold(value):
            try:
                value, nulls = convert(value)
            except ValueError as error:
                finding = RULES.finding("other-shape", f"It is {shape}, but {error}.", mendable=False)
                raise RunError(document.name, [finding]) from None
            self.changes.append(Change(f"converted from {shape}"))
            self.changes += [Change('null read as "no answer"', pq_id) for pq_id in nulls]
        value, renamed = without_tabs(value, self.selector)
        self.changes += renamed
        return super().read(document.holding(value))

    def find_data(self, run: Any) -> Data:
        """Texts alone are mended without their passages, and so without a download."""
        if self._looks_up or (rules := self.selector.rules_for(run)).edition.positional:
            return Data.of(self.selector.split_for(run, answers=False))
        return rules._replace(split=None)

    def pair_of(self, draft: Draft, entry: Entry | None = None) -> Pair | None:
        return self.data.split.items.get(draft.item) if self.data.split else None

    def place(self, draft: Draft) -> None:
        if self._looks_up and (pair := self.pair_of(draft)):
            texts = (given["answer"] for given in draft.given if given["answer"].strip())
            found = ((text, align(pair, text)) for text in texts)
            self._counts += QuoteCounts(abstained=1) if abstains(draft) else QuoteCounts.of(found)
        super().place(draft)

    def keep_rank(self, draft: Draft, entry: Entry, pair: Pair) -> str:
        answer, done = indices.stand_in(pair, entry.fields["answer"])
        entry.fields.update(zip(("answer", START, END), (answer.text, *(answer.span or ())), strict=True))
        return done

    def identity(self, draft: Draft, entry: Entry) -> Hashable | None:
        """The full stop that `run_of` gives in place of an answer stays."""
        text, _, span = self.data.edition.as_judged(answer_of(entry), None)
        stands_in = self.indexed and text == "." and len(draft.given) == 1
        return (text, span) if stands_in or has_terms(text, self.data.segmenter) else None

    def counting(self, draft: Draft) -> Sequence[Entry]:
        """In 2023 the scorer's dropped answers waste no rank, so an eleventh can count."""
        answers, (_, _, segmenter, cutoff, _) = list(map(answer_of, draft.entries)), self.data
        if not self.indexed:
            counting = []
        elif pair := self.pair_of(draft):
            counting = list(PapJudge(replace(pair, answers=()), segmenter, cutoff).counted(answers))
        else:
            counting = [at for at, answer in enumerate(answers) if has_terms(answer.text, segmenter)][:cutoff]
        return [draft.entries[at] for at in counting] or draft.entries[:cutoff]  # [] would mean "no answer"

    def run_of(self, drafts: Sequence[Draft]) -> RunDict:
        """An empty run cannot be scored. In 2023, a full stop is neither an answer nor an abstention."""
        if (run := super().run_of(drafts)) or not self.indexed:
            return run
        stops = {}
        for draft in drafts:
            if pair := self.pair_of(draft):
                last = len(pair.passage.split()) - 1
                stops[draft.item] = [Answer(".", 1.0, (last, last))]
                draft.log(
                    "given a full stop in place of an answer, so that the run can be scored; it scores 0"
                )
        return to_dict(stops)

    def with_details(self, repair: Repair) -> Repair:
        return replace(repair, quotes=self._counts) if self._looks_up else repair


MENDER = ReadingMender


def without_tabs(by_id: Any, selector: Selector) -> tuple[Any, list[Change]]:
    """Some copies of QRCD have a tab in their ids in place of `_`. Gold of your own may have either."""
    if not (isinstance(by_id, dict) and any("\t" in str(key) for key in by_id)) or hasattr(by_id, "repeated"):
        return by_id, []
    own = selector.split.items if isinstance(selector.split, Split) else ()
    if any("\t" in key for key in own) or (selector.gold_file and "\\t" in selector.gold_file.text):
        return by_id, []
    renamed = {str(key).replace("\t", "_"): value for key, value in by_id.items()}
    if len(renamed) < len(by_id):
        raise QrcdError("An id is given twice, once with a tab and once with _. Keep the one that you mean.")
    return renamed, [Change("ids written with _ in place of a tab")]


def convert(value: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """A value of a named shape in a run's, and the ids whose answer is null, which get `[]`.

    Raises `ValueError` where that would take a guess.
    """
    if isinstance(value, Mapping) and not isinstance(value.get("pq_id"), str):
        run = {pq_id: _answers(entry) for pq_id, entry in once(value).items()}
    else:
        run = _gathered(value if isinstance(value, list) else [value])
    nulls = [pq_id for pq_id, answers in run.items() if answers and all(map(_is_null, answers))]
    return run | {pq_id: [] for pq_id in nulls}, nulls


def _is_null(answer: object) -> bool:
    return answer is None or (isinstance(answer, Mapping) and answer.get("answer", "") is None)


def _gathered(records: list[Any]) -> dict[str, list[Any]]:
    run: dict[str, list[Any]] = {}
    complete = set()
    for number, record in enumerate(records, 1):
        for pq_id, entry in _entries(record, number):
            # Records may give one answer each; a second list for an id is a second ranking.
            if pq_id in complete or (pq_id in run and isinstance(entry, list | str)):
                raise ValueError(f"record {number} gives {pq_id} a second time")
            if isinstance(entry, list | str):
                complete.add(pq_id)
            run.setdefault(pq_id, []).extend(_answers(entry))
    return run


def _entries(record: Any, number: int) -> list[tuple[str, Any]]:
    if isinstance(record, Mapping) and not first_key(once(record), ID_KEYS + TEXT_KEYS + LIST_KEYS):
        return list(record.items())
    pq_id, id_key = id_of(record, number), first_key(record, ID_KEYS)
    if list_key := first_key(record, LIST_KEYS):
        if other := first_key(record, TEXT_KEYS + tuple(key for key in LIST_KEYS if key != list_key)):
            raise ValueError(f"record {number} has both {list_key} and {other}; keep only the prediction")
        return [(pq_id, record[list_key])]
    return [(pq_id, {key: item for key, item in record.items() if key != id_key})]


def _answers(entry: object) -> list[Any]:
    return [_answer(item) for item in (entry if isinstance(entry, list) else [entry])]


def _answer(item: object) -> object:
    if isinstance(item, str):
        return {"answer": item}
    if not isinstance(item, Mapping):
        return item
    if len(texts := [key for key in TEXT_KEYS if key in item]) > 1:
        raise ValueError(f"an answer has both {texts[0]} and {texts[1]}; keep only the prediction")
    names = {first_key(once(item), TEXT_KEYS): "answer", first_key(item, SCORE_KEYS): "score"}
    return {names.get(key, key): value for key, value in item.items()}
