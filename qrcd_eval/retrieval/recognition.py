"""Telling this task's files from others. Every command may ask, so this module is kept light."""

from __future__ import annotations

import re
from collections.abc import Mapping

from qrcd_eval.core.run_file import RunFile

HEAD = 10_000
"""So many characters are enough to tell what a file is."""
PASSAGE_ID = r"[0-9]{1,3}:[0-9]{1,3}-[0-9]{1,3}|-1"
_PASSAGE_FIELD = r'[\t ,;]"?(Q0|[0-9]+:[0-9]+-[0-9]+)"?[\t ,;]'
_PAIR_ID = r"[0-9]:[0-9]+-[0-9]+_[0-9]"
_JSON_RUN = rf'\s*{{\s*"[^":]*"\s*:\s*[{{\[]\s*"({PASSAGE_ID})"'


def is_json(text: str) -> bool:
    return text[:HEAD].lstrip().startswith(("{", "["))


def looks_like_run(file: RunFile) -> bool:
    if file.text is None:
        lists = file.value.values() if isinstance(file.value, Mapping) else ()
        firsts = (next(iter(given), None) for given in lists if isinstance(given, Mapping | list))
        return any(isinstance(first, str | int) and re.fullmatch(PASSAGE_ID, str(first)) for first in firsts)
    head = file.text[:HEAD]
    if is_json(head):
        return bool(re.match(_JSON_RUN, head))
    is_table = file.file_name.lower().endswith((".tsv", ".csv")) or re.search(_PASSAGE_FIELD, head)
    return bool(is_table) and not re.search(_PAIR_ID, head)


def looks_like_gold(text: str) -> bool:
    head = text[:HEAD]
    if is_json(head) or re.search(_PAIR_ID, head):
        return False
    first = head.lstrip().partition("\n")[0]
    return "\t" in first or first.split()[1:2] == ["0"] or bool(re.search(_PASSAGE_FIELD, head))
