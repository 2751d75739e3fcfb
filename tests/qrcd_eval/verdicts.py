"""A whole task in one file: is each claim true? Copy it into qrcd_eval/tasks/, and every command knows it."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from qrcd_eval.findings import Rule, Rules
from qrcd_eval.model import Edition, Likeness, Run, Split, Task

EDITION = Edition(name="verdicts", rules=1, cutoff=1, metrics={"accuracy": "Accuracy"})
RULES = Rules({"bad-verdict": Rule("error", "Write true or false.")})
KNOWN = ["true"], ["false"]


class Claim(NamedTuple):
    question_id: str
    answers: list[str]


def rows(text):
    return {key: verdict for key, *verdict in filter(None, map(str.split, (text or "").splitlines()))}


class Verdicts(Task):
    name, suffix, item, id_key = "verdicts", ".txt", "claim", "claim_id"
    editions, run_format = {EDITION.name: EDITION}, "lines of an id and true or false"

    def gold_likeness(self, file):
        return Likeness.CLEAR if any(said in KNOWN for said in rows(file.text).values()) else Likeness.NONE

    run_likeness = gold_likeness

    def load_gold(self, file, settings):
        claims = {key: Claim(key, verdict) for key, verdict in rows(file.text).items()}
        path, checksum = Path(file.path), sha256(file.text.encode()).hexdigest()
        return Split(
            name=path.name, items=claims, edition=EDITION, cutoff=1, path=path, sha256=checksum, task=self
        )

    def read_run(self, document):
        return Run(document.name, rows(document.text), task=self)

    def check(self, run, settings, split):
        unclear = (key for key, verdict in run.answers.items() if verdict not in KNOWN)
        return [RULES.finding("bad-verdict", "The verdict is not known.", key) for key in unclear]

    def score(self, run, split):
        return {key: {"accuracy": float(run.answers.get(key) == c.answers)} for key, c in split.items.items()}


VERDICTS = Verdicts()
