"""Describing a gold file, and checking one before it is published."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from operator import eq

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import TextFile
from qrcd_eval.model import AnyTask, GoldReport, Settings
from qrcd_eval.quran.alignment import align
from qrcd_eval.quran.text import SURA_LENGTHS, NoSuchVersesError, Quran, Reference, load_quran
from qrcd_eval.tasks.reading.gold import read_gold, without_answers
from qrcd_eval.tasks.reading.pairs import GoldAnswer, Pair
from qrcd_eval.tasks.reading.splits import ReadingSplit, edition_of_gold, make_split
from qrcd_eval.wording import quote

_ID = re.compile(r"(([0-9]{1,3}):([0-9]{1,3})-[0-9]{1,3})_[0-9]+")
_Word = tuple[str, str, int, int]
"""The question that it answers, its sura and verse, and its number there."""


def describe(split: ReadingSplit) -> dict[str, int]:
    pairs = split.items.values()
    questions = Counter(pair.question_id for pair in pairs)
    return {
        "pairs": len(pairs),
        "questions": len(questions),
        "passages": len({pair.passage for pair in pairs}),
        "answers": sum(len(pair.answers) for pair in pairs),
        "pairs with several answers": sum(len(pair.answers) > 1 for pair in pairs),
        "pairs with no answer": sum(not pair.answers for pair in pairs),
        "pairs of the largest question": max(questions.values()),
    }


def input_of(task: AnyTask, file: TextFile) -> tuple[str, int]:
    """The gold file without its answers, and the number of its items."""
    count = len(read_gold(file).pairs)
    return without_answers(file), count


def inspect(task: AnyTask, file: TextFile, settings: Settings) -> GoldReport:
    gold = read_gold(file)
    pairs, edition = gold.pairs.values(), edition_of_gold(gold, settings.edition)
    faults = [*_of_ids(pairs), *(fault for pair in pairs for fault in _of_answers(pair, settings.segmenter))]
    warnings = list(_of_overlaps(pairs, settings.segmenter)) if edition.positional else []
    if not edition.abstains:
        faults += _of_an_edition_that_always_answers(pairs, guessed=settings.edition is None)
    if not edition.positional and edition_of_gold(gold).positional:
        faults.append(f"It is gold for 2023, but would be scored as {edition.name}'s. Make the edition 2023.")
    for is_fault, remark in _of_passages(pairs, load_quran()):
        (faults if is_fault else warnings).append(remark)
    try:
        make_split(task, gold, settings).check_scorable()
    except QrcdError as error:
        faults.append(str(error))
    return GoldReport(edition, len(pairs), faults, warnings)


def linked(pairs: Iterable[Pair], segmenter: Segmenter) -> list[list[tuple[Pair, GoldAnswer]]]:
    """The answers in groups: those of one question that share a word with a term, in whichever passages."""
    placed = [(*ends, pair, answer) for pair in pairs for answer, ends in _ends(pair, segmenter)]
    groups: list[list[tuple[Pair, GoldAnswer]]] = []
    reach: _Word = ("", "", -1, -1)
    for first, last, pair, answer in sorted(placed, key=lambda entry: entry[:2]):
        if first > reach:
            groups.append([])
        groups[-1].append((pair, answer))
        reach = max(reach, last)
    return groups


def _ends(pair: Pair, segmenter: Segmenter) -> Iterator[tuple[GoldAnswer, tuple[_Word, _Word]]]:
    """Each answer's first and last word with a term. A passage that names no verses stands alone."""
    parts, tokens = _ID.fullmatch(pair.pq_id), pair.passage.split()
    sura, verse = (parts[2], int(parts[3])) if parts else (pair.pq_id, 0)
    words, number = [], 0
    for token in tokens:
        words.append((pair.question_id, sura, verse, number))
        verse, number = (verse + 1, 0) if token.endswith(".") else (verse, number + 1)
    for answer in dict.fromkeys(pair.answers):
        first, last = pair.tokens.holding(*answer.characters)
        if pair.passage.startswith(answer.text, answer.start_char) and (
            own := [words[at] for at in range(first, last + 1) if tokens and segmenter.terms(tokens[at])]
        ):
            yield answer, (own[0], own[-1])


def _of_overlaps(pairs: Iterable[Pair], segmenter: Segmenter) -> Iterator[str]:
    for (pair, answer), *others in linked(pairs, segmenter):
        for twin, other in [o for o in others if segmenter.terms(o[1].text) != segmenter.terms(answer.text)][
            :1
        ]:
            where, who = ("", "") if twin is pair else (f" of {twin.pq_id}", " in the whole task")
            yield (
                f"{pair.pq_id}: {quote(answer.text)} overlaps {quote(other.text)}{where}. They count as two "
                f"answers{who}, so an exact answer can earn only half of the two. Keep one."
            )


def _verses(pair: Pair) -> Reference:
    if not (parts := _ID.fullmatch(pair.pq_id)):
        raise NoSuchVersesError("the id is not SURAH:FIRST-LAST_QUESTION, such as 9:60-61_316.")
    return Reference.parse(parts[1])


def _of_ids(pairs: Collection[Pair]) -> Iterator[str]:
    passages: dict[Reference, Pair] = {}
    questions: dict[str, Pair] = {}
    for pair in pairs:
        try:
            if (twin := passages.setdefault(_verses(pair), pair)).passage != pair.passage:
                yield f"{pair.pq_id}: its passage differs from that of {twin.pq_id}, of the same verses."
        except NoSuchVersesError as error:
            yield f"{pair.pq_id}: {error}"
        if (twin := questions.setdefault(pair.question_id, pair)).question != pair.question:
            yield (
                f"{pair.pq_id}: question {pair.question_id} has two texts, {quote(pair.question)} here and "
                f"{quote(twin.question)} in {twin.pq_id}. Give it one, or the other question its own number."
            )


def _of_answers(pair: Pair, segmenter: Segmenter) -> Iterator[str]:
    for answer in pair.misplaced_answers():
        found = pair.passage.find(answer.text) if answer.text.strip() else -1
        remedy = f"it stands at {found}" if found >= 0 else "copy it from the passage"
        yield f"{pair.pq_id}: {quote(answer.text)} is not at start_char {answer.start_char}; {remedy}."
    for answer, times in Counter(pair.answers).items():
        if answer.text.strip() and not segmenter.terms(answer.text):
            yield f"{pair.pq_id}: {quote(answer.text)} has only stop words, so nothing can match it."
        if times > 1:
            yield f"{pair.pq_id}: {quote(answer.text)} is repeated at {answer.start_char}. Keep one."


def _of_an_edition_that_always_answers(pairs: Collection[Pair], *, guessed: bool) -> list[str]:
    """A file that was meant for 2023 is taken for 2022's if a full stop lacks its space."""
    unanswered = [pair for pair in pairs if not pair.answers] if any(p.answers for p in pairs) else []
    attached = next((pair for pair in pairs if re.search(r"\S\.", pair.passage)), None)
    spaced = next((pair for pair in pairs if " ." in pair.passage), None)
    if guessed and attached and (spaced or unanswered):
        sign = f"{spaced.pq_id} has those spaces" if spaced else f"{unanswered[0].pq_id} has no answer"
        return [
            f"The full stops lack their spaces (first in {attached.pq_id}), so the file is scored as 2022's, "
            f"although {sign}, as in 2023. Put a space before each full stop, and move each start_char along "
            "with its answer; `qrcd-eval data build` does both. If you mean 2022, give --edition 2022."
        ]
    return [
        f"{pair.pq_id}: it has no answer, so every run scores 0 on it. Add one, or remove the pair."
        for pair in unanswered
    ]


def _of_passages(pairs: Collection[Pair], quran: Quran) -> Iterator[tuple[bool, str]]:
    """Each passage that is not the text of its id's verses, once, and whether that is a fault."""
    starts: dict[str, list[tuple[int, int]]] = {}
    for sura, number, text in quran:
        starts.setdefault(text, []).append((sura, number))
    for pair in {(pair.pq_id.partition("_")[0], pair.passage): pair for pair in pairs}.values():
        try:
            verses = _verses(pair)
        except NoSuchVersesError:
            continue
        given, right = _tokens(pair.passage), quran.text(verses, spaced=True)
        if given == right.split():
            continue
        count = max(given.count("."), 1)
        elsewhere = (
            Reference(sura, first, first + count - 1)
            for sura, first in starts.get(" ".join(given).partition(" .")[0], ())
            if first + count - 1 <= SURA_LENGTHS[sura - 1]
        )
        if source := next((other for other in elsewhere if _tokens(quran.text(other)) == given), None):
            yield True, f"{pair.pq_id}: its passage is {source}, from sura {source.sura}. Mend the id."
        elif align(right, pair.passage).text == right.removesuffix(" ."):
            yield False, f"{pair.pq_id}: its passage differs from QRCD's text in spelling or punctuation."
        else:
            difference = _difference(given, right.split())
            yield True, f"{pair.pq_id}: its passage is not the text of {verses}: {difference}."


def _tokens(passage: str) -> list[str]:
    return passage.replace(".", " . ").split()


def _difference(given: Sequence[str], right: Sequence[str]) -> str:
    """What lies between the words with which both begin and those with which both end."""
    start = sum(takewhile(bool, map(eq, given, right)))
    end = sum(takewhile(bool, map(eq, reversed(given[start:]), reversed(right[start:]))))
    middles = (" ".join(words[start : len(words) - end]) for words in (given, right))
    ours, theirs = (quote(middle) if middle else "nothing" for middle in middles)
    return f"it has {ours} where the Qur'an has {theirs}"
