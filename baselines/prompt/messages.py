"""What the model is sent: a prompt file, filled in for each item, after worked examples."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from baselines.prompt.items import Item, Quoted
from qrcd_eval import QrcdError
from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.io import read_text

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
_FIELD = re.compile(r"\{(passage|question|max_answers|if_no_answer)\}")
_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
_CITED = "«quote» (sura:verse)"


class Source(NamedTuple):
    """Where the model is to find its answers."""

    built_in_prompt: str
    lacks_an_answer: str
    as_list: str
    as_json: str


PASSAGE = Source(
    "default.txt",
    "the passage does not answer",
    "as a numbered list with one answer in «» on each line",
    'as JSON of the form {"answers": ["…"]}',
)
MEMORY = Source(
    "memory.txt",
    "the Qur'an does not answer",
    f"as a numbered list with one answer on each line, in the form {_CITED}",
    f'as JSON of the form {{"answers": ["{_CITED}"]}}',
)
RETRIEVED = MEMORY._replace(built_in_prompt="retrieved.txt", lacks_an_answer="no passage answers")


def read_prompt(own: Path | None, source: Source, as_json: bool) -> str:
    path = own or Path(__file__).with_name(source.built_in_prompt)
    text = "\n".join(read_text(path).splitlines())
    asked = _DIVIDER.split(text, 1)[-1]
    if source is MEMORY and "{passage}" in text:
        raise QrcdError(
            f"{path} has {{passage}}, but these are bare questions. Remove it, or give --passages."
        )
    for name in ("{question}",) if source is MEMORY else ("{passage}", "{question}"):
        if name not in asked:
            where = " below its line of ---" if asked != text else ""
            raise QrcdError(f"{path} has no {name}{where}. Put it where the {name[1:-1]} belongs.")
    return text.replace("{reply_form}", source.as_json if as_json else source.as_list)


@dataclass(frozen=True, kw_only=True)
class Prompt:
    text: str
    source: Source
    max_answers: int
    abstains: bool
    as_json: bool
    pool: Sequence[Item]
    """From which examples are taken, in order."""
    shots: int

    def examples(self, item: Item) -> list[Item]:
        """The same for every item, except that none has the item's own question."""
        own = skeleton(item.question)
        others = (e for e in self.pool if e.question_id != item.question_id and skeleton(e.question) != own)
        return list(islice(others, self.shots))

    def messages(self, item: Item) -> list[dict[str, str]]:
        *system, user = _DIVIDER.split(self.text, 1)
        turns = [("system", self._filled(part, item)) for part in system if part.strip()]
        for example in self.examples(item):
            turns += [("user", self._filled(user, example)), ("assistant", self._reply(example.answers))]
        turns.append(("user", self._filled(user, item)))
        return [{"role": role, "content": content} for role, content in turns]

    def _filled(self, text: str, item: Item) -> str:
        """Other braces stay as they are, so a prompt may show JSON."""
        abstain = f"If {self.source.lacks_an_answer} the question, reply only: {self._reply(())}"
        values = {
            "passage": item.passage,
            "question": item.question,
            "max_answers": str(self.max_answers),
            "if_no_answer": abstain if self.abstains else "Always give at least one answer.",
        }
        return _FIELD.sub(lambda field: values[field[1]], text).strip()

    def _reply(self, answers: Sequence[Quoted]) -> str:
        shown = [
            f"«{text}» ({reference})" if reference else text if self.as_json else f"«{text}»"
            for text, reference in islice(dict.fromkeys(answers), self.max_answers)
        ]
        if self.as_json:
            return json.dumps({"answers": shown}, ensure_ascii=False)
        return "\n".join(f"{rank}. {text}" for rank, text in enumerate(shown, 1)) or NO_ANSWER
