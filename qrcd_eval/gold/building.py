"""From annotations to gold: each answer placed in the Qur'an's exact text, and the annotators' agreement."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, combinations
from typing import NamedTuple

from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.arabic.segmenters import table
from qrcd_eval.findings import QrcdError
from qrcd_eval.gold.sheet import Annotation, Remark
from qrcd_eval.io import MAX_BYTES
from qrcd_eval.model import mean
from qrcd_eval.quran.alignment import align
from qrcd_eval.quran.text import Reference, load_quran
from qrcd_eval.report.tables import Table
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.gold import as_gold
from qrcd_eval.tasks.reading.inspection import linked
from qrcd_eval.tasks.reading.pairs import GoldAnswer, Pair, f1
from qrcd_eval.tasks.retrieval.catalog import passages_holding
from qrcd_eval.tasks.retrieval.gold import Question, as_qrels, as_texts
from qrcd_eval.wording import quote

_SEVERAL = re.compile(r"…|\.( ?\.)+|[;؛|]")
_PREFIX = re.compile("[وف]?[بكل]?(ال)?")


class Mark(NamedTuple):
    """An answer by its characters in the sura's text, so that it is the same in all passages."""

    sura: int
    start: int
    end: int


@dataclass(eq=False)
class Passage:
    """The verses of one pair, and the rows about them."""

    verses: Reference
    pair: Pair
    offset: int
    """Of its first character in the sura's text."""
    rows: dict[Annotation, list[GoldAnswer]] = field(default_factory=dict)
    """With the places that each marks. A row without any says "no answer"."""

    def mark(self, answer: GoldAnswer) -> Mark:
        return Mark(self.verses.sura, *(self.offset + at for at in answer.characters))

    def answer(self, mark: Mark) -> GoldAnswer | None:
        """If the passage holds all of it."""
        start, end = mark.start - self.offset, mark.end - self.offset
        holds = mark.sura == self.verses.sura and start >= 0 and end <= len(self.pair.passage)
        return GoldAnswer(self.pair.passage[start:end], start) if holds else None

    def verse_at(self, character: int) -> int:
        return self.verses.first + self.pair.passage.count(".", 0, character)


class Draft:
    """The gold that annotations give. It may be written only if there are no faults."""

    def __init__(self, annotations: Iterable[Annotation], edition: ReadingEdition) -> None:
        self.edition = edition
        self.faults: list[Remark] = []
        self.warnings: list[Remark] = []
        self.questions: dict[str, Annotation] = {}
        """The first row of each, by its number."""
        self.passages: dict[str, Passage] = {}
        self._numbers: dict[str, str] = {}
        self._quran, self._size = load_quran(), 0
        unanswered: dict[str, list[Annotation]] = defaultdict(list)
        for annotation in annotations:
            try:
                number = self._number(annotation)
                if annotation.verses:
                    passage = self._passage(annotation.verses, number)
                    passage.rows[annotation] = self._places(annotation, passage) if annotation.answer else []
                else:
                    unanswered[number].append(annotation)
            except QrcdError as error:
                self.faults.append(Remark(annotation.row, str(error)))
            if self._size > MAX_BYTES:
                raise QrcdError(
                    "The passages of the sheet's rows come to more than 256 MiB. Split the sheet."
                )
        asked: dict[str, list[Passage]] = {number: [] for number in self.questions}
        for passage in self.passages.values():
            asked[passage.pair.question_id].append(passage)
        for number, passages in asked.items():
            self._share(dict(self._settled(passages)), passages, unanswered[number])
            if not passages:
                text = f"question {number} has no passage, so only --qrels and --questions have it."
                self.warnings.append(Remark(self.questions[number].row, text))
        self.kept = [p for p in self.passages.values() if edition.abstains or p.pair.answers]

    def _number(self, annotation: Annotation) -> str:
        """Questions that differ only in spelling or punctuation are one, and keep their first wording."""
        text = skeleton(annotation.question).casefold()
        number = annotation.question_id or self._numbers.get(text) or str(len(self.questions) + 1)
        if (twin := self._numbers.setdefault(text, number)) != number:
            raise QrcdError(
                f"question {number} has the text of question {twin}. Give a question one number; "
                "if that column numbers the rows, remove it."
            )
        if skeleton((first := self.questions.setdefault(number, annotation)).question).casefold() != text:
            raise QrcdError(
                f"question {number} is {quote(annotation.question)} here, but {quote(first.question)} "
                f"in row {first.row}. Give it one text, or the other question its own number."
            )
        return number

    def _passage(self, verses: Reference, number: str) -> Passage:
        if (pq_id := f"{verses.passage_id}_{number}") not in self.passages:
            text, up_to = (
                self._quran.text(part, spaced=self.edition.positional)
                for part in (verses, replace(verses, first=1))
            )
            pair = Pair(pq_id, text, self.questions[number].question)
            self.passages[pq_id] = Passage(verses, pair, len(up_to) - len(text))
        self._size += 2 * len(self.passages[pq_id].pair.passage)
        return self.passages[pq_id]

    def _places(self, annotation: Annotation, passage: Passage) -> list[GoldAnswer]:
        """Where it stands as whole words, or failing that after a prefix. Scorers want any one of them."""
        typed, text, wanted = quote(annotation.answer), passage.pair.passage, annotation.occurrence
        if sign := _SEVERAL.search(annotation.answer):
            raise QrcdError(
                f"{typed} has {quote(sign[0])}, so it can be one answer or several. "
                "Write one answer out in full, or give each its own row."
            )
        if (found := align(text, annotation.answer)).nearest:
            raise QrcdError(f"{typed} is {found.reason}. The Qur'an has {quote(found.nearest.text, 200)}.")
        if not found:
            raise QrcdError(f'{typed} is not in {passage.verses}. For "no answer", leave the cell empty.')
        places = [
            GoldAnswer(text[start:end], start)
            for start, end in sorted(place.characters for place in found.places)
            if text[end] in " ." and _PREFIX.fullmatch(text[:start].rpartition(" ")[2])
        ]
        if not places:
            raise QrcdError(f"{typed} starts or ends inside a word of {passage.verses}. Mark whole words.")
        verses = ", ".join(f"{passage.verses.sura}:{passage.verse_at(p.start_char)}" for p in places)
        stands = f"{typed} stands {f'{len(places)} times' if places[1:] else 'once'}, in {verses}"
        if wanted is not None and not (places := places[wanted - 1 : wanted]):
            raise QrcdError(f"{stands}, so it has no occurrence {wanted}. Type a word with its prefixes.")
        if len({place.text for place in places}) > 1:
            raise QrcdError(f"{stands}, as different words. Choose one in a column named occurrence.")
        if not table().terms(places[0].text):
            raise QrcdError(f"{typed} has only stop words, so nothing could match it. Mark more words.")
        if places[1:]:
            advice = "Any of them is right; a column named occurrence chooses one."
            self.warnings.append(Remark(annotation.row, f"{stands}. {advice}"))
        return places

    def _settled(self, passages: Sequence[Passage]) -> Iterator[tuple[Mark, list[Annotation]]]:
        """A question's answers with their rows. Where positions score, two that overlap would halve a score.

        They become the one that most annotators gave, or the longest of those.
        """
        rows: dict[Mark, list[Annotation]] = defaultdict(list)
        for passage in passages:
            for row, places in passage.rows.items():
                for place in places:
                    rows[passage.mark(place)].append(row)
        if not self.edition.positional:
            yield from rows.items()
            return
        pairs = [replace(p.pair, answers=tuple(chain(*p.rows.values()))) for p in passages]
        for group in linked(pairs, table()):
            homes = {self.passages[pair.pq_id] for pair, _ in group}
            texts = {self.passages[pair.pq_id].mark(answer): answer.text for pair, answer in group}
            own = sorted({row for mark in texts for row in rows[mark]})
            which = f"the answers of rows {', '.join(str(row.row) for row in own)} overlap"
            fitting = [mark for mark in texts if all(home.answer(mark) for home in homes)]
            if not fitting or max(mark.start for mark in texts) >= min(mark.end for mark in texts):
                text = f"{which}, and none can stand for the others. Make them equal, or part them."
                self.faults.append(Remark(own[0].row, text))
                continue
            best = max(fitting, key=lambda m: (len({r.annotator or r.row for r in rows[m]}), m.end - m.start))
            if len(texts) > 1:
                self.warnings.append(Remark(own[0].row, f"{which}, so they are one: {quote(texts[best])}."))
            yield best, own

    def _share(
        self, marks: Mapping[Mark, list[Annotation]], passages: Iterable[Passage], nowhere: list[Annotation]
    ) -> None:
        """An answer belongs to each of its question's passages that holds it, whoever saw none there."""
        denials = [(row, list(marks)) for row in nowhere]
        for passage in passages:
            held = {mark: answer for mark in sorted(marks) if (answer := passage.answer(mark))}
            passage.pair = replace(passage.pair, answers=tuple(held.values()))
            denials += [(row, list(held)) for row, places in passage.rows.items() if not places]
        for row, denied in denials:
            others = [other for mark in denied for other in marks[mark]]
            if same := next((other for other in others if other.annotator == row.annotator), None):
                text = f"it has no answer, but row {same.row} gives one there. Mend or delete one of the two."
                self.faults.append(Remark(row.row, text))
            elif others:
                text = f"it has no answer, but row {others[0].row} gives one there, which is kept."
                self.warnings.append(Remark(row.row, text))
            elif row.verses and not self.edition.abstains:
                self.warnings.append(
                    Remark(row.row, f'it is left out: {self.edition.name} has no "no answer".')
                )

    def as_gold(self) -> str:
        """With the fields of the organisers' files."""
        return as_gold(
            {"pq_id": p.pair.pq_id, "passage": p.pair.passage, "surah": p.verses.sura}
            | {"verses": f"{p.verses.first}-{p.verses.last}", **asdict(p.pair)}
            for p in self.kept
        )

    def as_qrels(self) -> str:
        """A passage of the collection is relevant if it holds a word of an answer. The sheet's may differ."""
        relevant: dict[str, set[str]] = {number: set() for number in self.questions}
        for passage in self.kept:
            for start, end in (answer.characters for answer in passage.pair.answers):
                verses = Reference(passage.verses.sura, passage.verse_at(start), passage.verse_at(end - 1))
                relevant[passage.pair.question_id].update(passages_holding(verses))
        return as_qrels(
            Question(key, tuple(sorted(ids, key=Reference.parse))) for key, ids in relevant.items()
        )

    def as_questions(self) -> str:
        return as_texts({number: first.question for number, first in self.questions.items()})

    def agreement(self) -> Table:
        """How far every two annotators agree, on the pairs that both of them judged."""
        shared: dict[str, list[tuple[int, int, int, int]]] = defaultdict(list)
        for passage in self.passages.values():
            words = {at for at, token in enumerate(passage.pair.passage.split()) if token != "."}
            marked: dict[str, set[int]] = {row.annotator: set() for row in passage.rows}
            for row, places in passage.rows.items():
                for first, last in (passage.pair.tokens.holding(*place.characters) for place in places):
                    marked[row.annotator] |= words.intersection(range(first, last + 1))
            for a, b in combinations(sorted(marked), 2):
                counts = len(words), len(marked[a]), len(marked[b]), len(marked[a] & marked[b])
                shared[f"{a} and {b}"].append(counts)
        headings = {"names": "Annotators", "pairs": "Pairs", "same": "Same", "f1": "F1", "kappa": "Kappa"}
        notes = (
            "Pairs: those that both judged. Same: those in which they marked the same words, or both none.",
            "F1: of their marked words, as a mean over pairs. Kappa: Cohen's, over all words of these pairs.",
        )
        return Table(headings, [{"names": two, **_agreement(shared[two])} for two in sorted(shared)], notes)


def _agreement(pairs: Sequence[tuple[int, int, int, int]]) -> dict[str, float | None]:
    """From each pair's number of words: all, those that the first marked, the second, and both."""
    same = sum(a == b == both for _, a, b, both in pairs)
    overlap = mean(f1(both, a, b) if a + b else 1 for _, a, b, both in pairs)
    words, a, b, both = map(sum, zip(*pairs, strict=True))
    by_chance = (a * (words - b) + b * (words - a)) / words  # the words on which they would differ
    kappa = 1 - (a + b - 2 * both) / by_chance if by_chance else None
    return {"pairs": len(pairs), "same": same, "f1": overlap, "kappa": kappa}
