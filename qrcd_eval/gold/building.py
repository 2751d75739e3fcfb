"""From annotations to gold: each answer placed in the exact text of its verses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.arabic.segmenters import table
from qrcd_eval.findings import QrcdError
from qrcd_eval.gold.sheet import Annotation, Remark, read_sheet
from qrcd_eval.io import MAX_BYTES, PathLike
from qrcd_eval.quran.alignment import align
from qrcd_eval.quran.text import Quran, Reference, load_quran
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.gold import as_gold
from qrcd_eval.tasks.reading.inspection import overlapping
from qrcd_eval.tasks.reading.pairs import GoldAnswer, Pair
from qrcd_eval.tasks.retrieval.catalog import passage_ids
from qrcd_eval.tasks.retrieval.gold import Question, as_qrels, as_texts
from qrcd_eval.wording import quote


@dataclass
class Annotated:
    """One pair, with what each row marked in it: an answer, or None for "no answer"."""

    verses: Reference
    blank: Pair
    marks: list[tuple[Annotation, GoldAnswer | None]] = field(default_factory=list)

    @property
    def pair(self) -> Pair:
        """With the answers of all annotators, each once."""
        return replace(self.blank, answers=tuple(dict.fromkeys(mark for _, mark in self.marks if mark)))

    def verse_at(self, offset: int) -> int:
        return self.verses.first + self.blank.passage.count(".", 0, offset)


class Draft:
    """The gold that a sheet gives. It may be written only if there are no faults."""

    def __init__(self, path: PathLike, edition: ReadingEdition) -> None:
        annotations, self.faults = read_sheet(path)
        self.edition = edition
        self.warnings: list[Remark] = []
        self.questions: dict[str, Annotation] = {}
        """The first row of each, by its number."""
        self.pairs: dict[str, Annotated] = {}
        self._numbers: dict[str, str] = {}
        quran, size = load_quran(), 0
        for annotation in annotations:
            try:
                entry = self._entry(annotation, quran)
                size += 2 * len(entry.blank.passage)
                entry.marks.append(
                    (annotation, self._place(annotation, entry) if annotation.answer else None)
                )
            except QrcdError as error:
                self.faults.append(Remark(annotation.row, error.worded("shell")))
            if size > MAX_BYTES:
                raise QrcdError(f"The passages of {path}'s rows come to more than 256 MiB. Split the sheet.")
        self.warnings += [remark for entry in self.pairs.values() for remark in self._doubts(entry)]
        self.faults.sort()
        self.warnings.sort()

    def _entry(self, annotation: Annotation, quran: Quran) -> Annotated:
        """Questions that differ only in spelling or punctuation are one, and keep their first wording."""
        text = skeleton(annotation.question)
        number = annotation.question_id or self._numbers.get(text) or str(len(self.questions) + 1)
        first = self.questions.setdefault(number, annotation)
        if skeleton(first.question) != text:
            raise QrcdError(
                f"question {number} is {quote(annotation.question)} here, but {quote(first.question)} "
                f"in row {first.row}. Give it one text, or the other question its own number."
            )
        if first is annotation and (twin := self._numbers.setdefault(text, number)) != number:
            self.warnings.append(Remark(first.row, f"question {number} has the text of question {twin}."))
        pq_id = f"{annotation.verses.passage_id}_{number}"
        if pq_id not in self.pairs:
            passage = quran.text(annotation.verses, spaced=self.edition.positional)
            self.pairs[pq_id] = Annotated(annotation.verses, Pair(pq_id, passage, first.question))
        return self.pairs[pq_id]

    def _place(self, annotation: Annotation, entry: Annotated) -> GoldAnswer:
        typed, passage = quote(annotation.answer), entry.blank.passage
        found = align(entry.blank, annotation.answer)
        if not (found.text and found.characters):
            if found.nearest:
                raise QrcdError(
                    f"{typed} is {found.reason}. The Qur'an has {quote(found.nearest.text, 200)}."
                )
            raise QrcdError(
                f'{typed} is not in {entry.verses}. Check the verses; for "no answer", leave the cell empty.'
            )
        if not table().terms(found.text):
            raise QrcdError(f"{typed} has only stop words, so nothing could match it. Mark more words.")
        letters = re.finditer(re.escape(found.text), passage)  # as a search shows them, also inside words
        spans = sorted({place.characters for place in found.places} | {match.span() for match in letters})
        number = spans.index(found.characters) + 1 if annotation.occurrence is None else annotation.occurrence
        verses = ", ".join(str(entry.verse_at(start)) for start, _ in spans)
        stands = (
            f"{typed} stands {f'{len(spans)} times, in verses' if spans[1:] else 'once, in verse'} {verses}"
        )
        if not 1 <= number <= len(spans):
            raise QrcdError(f"{stands}, so it has no occurrence {number}.")
        if spans[1:] and annotation.occurrence is None:
            advice = f"Occurrence {number} is taken; a column named occurrence chooses."
            self.warnings.append(Remark(annotation.row, f"{stands}. {advice}"))
        start, end = spans[number - 1]
        return GoldAnswer(passage[start:end], start)

    def _doubts(self, entry: Annotated) -> Iterator[Remark]:
        pair, rows = entry.pair, {mark: annotation.row for annotation, mark in reversed(entry.marks)}
        if None in rows and pair.answers:
            other = rows[pair.answers[0]]
            yield Remark(
                rows[None], f"it has no answer, but row {other} gives {pair.pq_id} one, which is kept."
            )
        elif None in rows and not self.edition.abstains:
            yield Remark(
                rows[None], f'{pair.pq_id} is left out, since {self.edition.name} has no "no answer".'
            )
        for first, second, why in overlapping(pair, table()) if self.edition.positional else ():
            yield Remark(rows[second], f"with row {rows[first]}: {why}")

    def kept(self) -> list[Annotated]:
        return [entry for entry in self.pairs.values() if self.edition.abstains or entry.pair.answers]

    def as_gold(self) -> str:
        """With the fields of the organisers' files."""
        return as_gold(
            {
                "pq_id": entry.blank.pq_id,
                "passage": entry.blank.passage,
                "surah": entry.verses.sura,
                "verses": f"{entry.verses.first}-{entry.verses.last}",
                "question": entry.blank.question,
                "answers": [{"text": a.text, "start_char": a.start_char} for a in entry.pair.answers],
            }
            for entry in self.kept()
        )

    def as_qrels(self) -> str:
        """A passage of the collection is relevant if it holds a word of an answer. The sheet's may differ."""
        holding: dict[tuple[int, int], list[Reference]] = {}
        for passage in map(Reference.parse, passage_ids()):
            for verse in passage.verses:
                holding.setdefault((passage.sura, verse), []).append(passage)
        relevant: dict[str, set[Reference]] = {number: set() for number in self.questions}
        for entry in self.pairs.values():
            for start, end in (answer.characters for answer in entry.pair.answers):
                for verse in range(entry.verse_at(start), entry.verse_at(end - 1) + 1):
                    relevant[entry.blank.question_id].update(holding[entry.verses.sura, verse])
        return as_qrels(
            Question(number, tuple(p.passage_id for p in sorted(found))) for number, found in relevant.items()
        )

    def as_questions(self) -> str:
        return as_texts({number: first.question for number, first in self.questions.items()})
