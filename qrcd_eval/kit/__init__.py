"""What `baselines` and `leaderboard` use of this package, beyond its public names and `qrcd_eval.terminal`.

These modules only name things. Those that load numpy, jinja2 or one task's parts stand apart.
"""

from qrcd_eval.api.loading import as_selector, read_run
from qrcd_eval.api.scoring import evaluate
from qrcd_eval.core.advice import Advice, advice
from qrcd_eval.core.display import counted, printable, spreadsheet_text
from qrcd_eval.core.errors import NotSupportedError
from qrcd_eval.core.files import (
    TextFile,
    check_output,
    check_version,
    may_be_running,
    read_bytes,
    read_json,
    read_text,
    replacing,
    write_file,
    write_json,
)
from qrcd_eval.core.json_lines import read_json_lines
from qrcd_eval.core.toml_table import TomlTable
from qrcd_eval.data.catalog import Source
from qrcd_eval.data.store import at_hand, fetch, location
from qrcd_eval.model.checks import check
from qrcd_eval.model.edition import Edition
from qrcd_eval.model.results import total
from qrcd_eval.model.selection import Selector
from qrcd_eval.model.split import Run
from qrcd_eval.model.task import AnyTask
from qrcd_eval.tasks import EDITIONS, SOURCES, SPLITS, edition_named, run_source, task_of

__all__ = [
    "EDITIONS",
    "SOURCES",
    "SPLITS",
    "Advice",
    "AnyTask",
    "Edition",
    "NotSupportedError",
    "Run",
    "Selector",
    "Source",
    "TextFile",
    "TomlTable",
    "advice",
    "as_selector",
    "at_hand",
    "check",
    "check_output",
    "check_version",
    "counted",
    "edition_named",
    "evaluate",
    "fetch",
    "location",
    "may_be_running",
    "printable",
    "read_bytes",
    "read_json",
    "read_json_lines",
    "read_run",
    "read_text",
    "replacing",
    "run_source",
    "spreadsheet_text",
    "task_of",
    "total",
    "write_file",
    "write_json",
]
