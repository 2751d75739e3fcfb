"""Telling this task's files from others. Every command may ask, so this module is kept light."""

from __future__ import annotations

import re

from qrcd_eval.core.run_file import HEAD, RunFile, opens_as_json
from qrcd_eval.model.task import Likeness
from qrcd_eval.quran.replies.files import answers_questions

PASSAGE_ID = r"[0-9]{1,3}:[0-9]{1,3}-[0-9]{1,3}|-1"
_PASSAGE_FIELD = r'[\t ,;]"?(Q0|[0-9]+:[0-9]+(-[0-9]+)?)"?[\t ,;]'
_PAIR_ID = r"[0-9]:[0-9]+-[0-9]+_[0-9]"
_JSON_RUN = rf'\s*{{\s*"[^":]*"\s*:\s*[{{\[]\s*"({PASSAGE_ID})"'
_JSON_SCORES = r'\s*{\s*"[^"]*"\s*:\s*{\s*"(?!answer|score|rank)[^"]*"\s*:\s*-?[0-9]'
_ROW = r'(?m)^.{0,300}?([\t,;]"?[\u0621-\u064a]|[\t ,;]-?[0-9.]+[\t ,;]-?[0-9.]+\b)'
"""A row with a text, or with a rank and a score."""


def run_likeness(file: RunFile) -> Likeness:
    if answers_questions(file):
        return Likeness.SHAPE
    head = file.head
    if opens_as_json(head):
        return Likeness.CLEAR if re.match(_JSON_RUN, head) else Likeness(bool(re.match(_JSON_SCORES, head)))
    if re.search(_PAIR_ID, head):
        return Likeness.NONE
    if re.search(_PASSAGE_FIELD, head):
        return Likeness.CLEAR
    return Likeness(file.file_name.lower().endswith((".tsv", ".csv")) and bool(re.search(_ROW, head)))


def gold_likeness(text: str) -> Likeness:
    head = text[:HEAD]
    if opens_as_json(head) or re.search(_PAIR_ID, head):
        return Likeness.NONE
    first = head.lstrip().partition("\n")[0]
    if "\t" in first or first.split()[1:2] == ["0"] or re.search(_PASSAGE_FIELD, head):
        return Likeness.CLEAR
    return Likeness(bool(re.search("[\u0621-\u064a]", head)))
