"""What the model is sent: a prompt file, filled in for each pair, after worked examples from train."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from qrcd_eval import Pair, QrcdError
from qrcd_eval.kit import read_text
from qrcd_eval.kit.reading import ReadingSplit, skeleton

DEFAULT_PROMPT = Path(__file__).with_name("default.txt")
NO_ANSWER = "لا توجد إجابة"
RESPONSE_FORMAT = {
    "type": "json_schema",
    "json_schema": {
        "name": "answers",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {"answers": {"type": "array", "items": {"type": "string"}}},
            "required": ["answers"],
            "additionalProperties": False,
        },
    },
}
_AS_LIST = "as a numbered list with one answer in «» on each line"
_AS_JSON = 'as JSON of the form {"answers": ["…"]}'
_FIELD = re.compile(r"\{(passage|question|max_answers|if_no_answer)\}")
_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
_ABSTAINING_SHOT = 3
"""Where "no answer" is an answer, this example shows it. By chance, only one in twenty would."""


def read_prompt(path: Path, as_json: bool) -> str:
    text = "\n".join(read_text(path).splitlines()).replace("{reply_form}", _AS_JSON if as_json else _AS_LIST)
    asked = _DIVIDER.split(text, 1)[-1]
    for name in ("{passage}", "{question}"):
        if name not in asked:
            where = " below its line of ---" if asked != text else ""
            raise QrcdError(f"{path} has no {name}{where}. Put it where each pair's {name[1:-1]} belongs.")
    return text


@dataclass(frozen=True)
class Prompt:
    text: str
    split: ReadingSplit
    pool: tuple[Pair, ...]
    """The pairs from which examples are taken, in order."""
    shots: int
    as_json: bool = False

    def examples(self, pair: Pair) -> list[Pair]:
        """The same for every pair, except that none has the pair's own question."""
        own = skeleton(pair.question)
        others = (e for e in self.pool if e.question_id != pair.question_id and skeleton(e.question) != own)
        return [example for example, _ in zip(others, range(self.shots), strict=False)]

    def messages(self, pair: Pair) -> list[dict[str, str]]:
        *system, user = _DIVIDER.split(self.text, 1)
        turns = [("system", self._filled(part, pair)) for part in system if part.strip()]
        for example in self.examples(pair):
            answers = list(dict.fromkeys(answer.text for answer in example.answers))[: self.split.cutoff]
            turns += [("user", self._filled(user, example)), ("assistant", self._reply(answers))]
        turns.append(("user", self._filled(user, pair)))
        return [{"role": role, "content": content} for role, content in turns]

    def _filled(self, text: str, pair: Pair) -> str:
        """Other braces stay as they are, so a prompt may show JSON."""
        abstain = f"If the passage does not answer the question, reply only: {self._reply([])}"
        values = {
            "passage": pair.passage,
            "question": pair.question,
            "max_answers": str(self.split.cutoff),
            "if_no_answer": abstain if self.split.edition.abstains else "Always give at least one answer.",
        }
        return _FIELD.sub(lambda field: values[field[1]], text).strip()

    def _reply(self, answers: list[str]) -> str:
        if self.as_json:
            return json.dumps({"answers": answers}, ensure_ascii=False)
        return "\n".join(f"{rank}. «{text}»" for rank, text in enumerate(answers, 1)) or NO_ANSWER


def example_pool(train: Iterable[Pair], shots: int, seed: int) -> tuple[Pair, ...]:
    """One pair of each question, in a seeded order. A spare stands in for a pair's own question."""
    shuffled = list(train)
    random.Random(seed).shuffle(shuffled)
    pool = list({pair.question_id: pair for pair in shuffled if pair.answers}.values())
    if abstaining := next((pair for pair in shuffled if not pair.answers), None):
        pool.insert(_ABSTAINING_SHOT - 1, abstaining)
    if shots >= len(pool):
        raise QrcdError(f"The train split has examples for at most {len(pool) - 1} shots. Lower --shots.")
    return tuple(pool)
