"""What a model is sent: a prompt file, filled in for each pair or question, after worked examples."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from qrcd_eval import GoldAnswer, Pair, QrcdError, Split, load_split, make_pairs
from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.io import PathLike, read_text
from qrcd_eval.quran.text import Reference
from qrcd_eval.replies.layout import NO_ANSWER
from qrcd_eval.taking import TOP
from qrcd_eval.tasks.reading.splits import ReadingSplit

_ABSTAINING_SHOT = 3
"""Where "no answer" is an answer, this example shows it. By chance, only one in twenty would."""
_FIELD = re.compile(r"\{(passage|question|max_answers|if_no_answer)\}")
_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
_SILENT = {
    "passage": "the passage does not answer",
    "memory": "the Qur'an does not answer",
    "retrieved": "no passage answers",
}
"""Where a model is to find its answers, which names the built-in prompt, and when it is to abstain."""


class Item(NamedTuple):
    id: str
    question_id: str
    question: str
    passage: str
    """For a question, its retrieved passages, each after its reference."""
    answers: tuple[tuple[str, str | None], ...] = ()
    """Only an example has them, each with its reference if it needs one."""
    shown: tuple[str, ...] | None = None
    """The ids of the retrieved passages."""


class Prompts:
    """The items of a split, and the messages for each. Only the examples, from train, have gold answers."""

    def __init__(
        self,
        split: Split,
        *,
        retrieved: PathLike | None = None,
        top: int = TOP,
        shots: int = 0,
        seed: int = 0,
        file: PathLike | None = None,
        as_json: bool = False,
    ) -> None:
        self.shots, self.as_json, self.max_answers = shots, as_json, split.cutoff
        self.source = "passage" if isinstance(split, ReadingSplit) else "retrieved" if retrieved else "memory"
        self.abstains = not isinstance(split, ReadingSplit) or split.edition.abstains
        self.items = _items(split, retrieved, top)
        self.text = self._read(Path(file or Path(__file__).with_name(f"{self.source}.txt")))
        self.pool = _examples(split, shots, seed, top if retrieved else None) if shots else []

    def examples(self, item: Item) -> list[Item]:
        """The same for every item, except that none has the item's own question."""
        own = skeleton(item.question)
        others = (e for e in self.pool if e.question_id != item.question_id and skeleton(e.question) != own)
        return list(islice(others, self.shots))

    def messages(self, item: Item) -> list[dict[str, str]]:
        *system, user = _DIVIDER.split(self.text, 1)
        turns = [("system", self._filled(part, item)) for part in system if part.strip()]
        for example in self.examples(item):
            turns += [("user", self._filled(user, example)), ("assistant", self.reply(example.answers))]
        turns.append(("user", self._filled(user, item)))
        return [{"role": role, "content": content} for role, content in turns]

    def reply(self, answers: Iterable[tuple[str, str | None]]) -> str:
        """In the form that the prompt asks for."""
        shown = [
            f"«{text}» ({reference})" if reference else text if self.as_json else f"«{text}»"
            for text, reference in islice(dict.fromkeys(answers), self.max_answers)
        ]
        if self.as_json:
            return json.dumps({"answers": shown}, ensure_ascii=False)
        return "\n".join(f"{rank}. {text}" for rank, text in enumerate(shown, 1)) or NO_ANSWER

    def _read(self, path: Path) -> str:
        text = "\n".join(read_text(path).splitlines())
        asked = _DIVIDER.split(text, 1)[-1]
        if self.source == "memory" and "{passage}" in text:
            raise QrcdError(
                f"{path} has {{passage}}, but these are bare questions. Remove it, or name a retrieval run."
            )
        for name in ("{question}",) if self.source == "memory" else ("{passage}", "{question}"):
            if name not in asked:
                where = " below its line of ---" if asked != text else ""
                raise QrcdError(f"{path} has no {name}{where}. Put it where the {name[1:-1]} belongs.")
        if self.source == "passage":
            one, line = "…", "in «» on each line"
        else:
            one, line = "«quote» (sura:verse)", "on each line, in the form «quote» (sura:verse)"
        as_json, as_list = (
            f'as JSON of the form {{"answers": ["{one}"]}}',
            f"as a numbered list with one answer {line}",
        )
        return text.replace("{reply_form}", as_json if self.as_json else as_list)

    def _filled(self, text: str, item: Item) -> str:
        """Other braces stay as they are, so a prompt may show JSON."""
        abstain = f"If {_SILENT[self.source]} the question, reply only: {self.reply(())}"
        values = {
            "passage": item.passage,
            "question": item.question,
            "max_answers": str(self.max_answers),
            "if_no_answer": abstain if self.abstains else "Always give at least one answer.",
        }
        return _FIELD.sub(lambda field: values[field[1]], text).strip()


def _items(split: Split, retrieved: PathLike | None, top: int) -> list[Item]:
    if isinstance(split, ReadingSplit):
        if retrieved:
            raise QrcdError(
                f"The pairs of {split.name} have their own passages. Leave out the retrieval run."
            )
        return [Item(pair.pq_id, pair.question_id, pair.question, pair.passage) for pair in split]
    questions: Mapping[str, str] = getattr(split, "questions", {})
    if not questions:
        raise QrcdError(f"{split.name} holds no question's text. Name the file of questions.")
    found = _by_question(make_pairs(retrieved, split, top=top)) if retrieved else {}
    return [
        Item(key, key, question, _listed(pairs), shown=tuple(map(_verses, pairs)) if retrieved else None)
        for key, question in questions.items()
        for pairs in [found.get(key, [])]
    ]


def _examples(split: Split, shots: int, seed: int, top: int | None) -> list[Item]:
    """One for each question of train, in a seeded order. With `top`, it has so many of its gold passages."""
    train = load_split(f"{split.edition.name}/train" if isinstance(split, ReadingSplit) else "2023/train")
    shuffled = list(train)
    random.Random(seed).shuffle(shuffled)
    pool = list({pair.question_id: pair for pair in shuffled if pair.answers}.values())
    if abstaining := next((pair for pair in shuffled if not pair.answers), None):
        pool.insert(_ABSTAINING_SHOT - 1, abstaining)
    if not 0 < shots < len(pool):
        raise QrcdError(f"The train split has examples for 1 to {len(pool) - 1} shots, and not for {shots}.")
    if isinstance(split, ReadingSplit):
        return [
            Item(p.pq_id, p.question_id, p.question, p.passage, tuple((a.text, None) for a in p.answers))
            for p in pool
        ]
    pairs_of, examples = _by_question(train), []
    for key in (pair.question_id for pair in pool):
        pairs = pairs_of[key][:top]
        answers = ((a.text, _verses(p) if top else _verses_holding(a, p)) for p in pairs for a in p.answers)
        examples.append(Item(key, key, pairs[0].question, _listed(pairs), tuple(answers)))
    return examples


def _by_question(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    grouped: dict[str, list[Pair]] = {}
    for pair in pairs:
        grouped.setdefault(pair.question_id, []).append(pair)
    return grouped


def _listed(pairs: Sequence[Pair]) -> str:
    return "\n".join(f"({_verses(pair)}) {pair.passage}" for pair in pairs) or "(none were found)"


def _verses(pair: Pair) -> str:
    return pair.pq_id.partition("_")[0]


def _verses_holding(answer: GoldAnswer, pair: Pair) -> str:
    return str(Reference.parse(_verses(pair)).holding(pair.passage, *answer.characters))
