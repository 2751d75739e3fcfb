"""The `qrcd-eval` program."""

import sys
from importlib import import_module

from qrcd_eval.terminal import make_app, run_app

COMMANDS = (
    "score",
    "validate",
    "compare",
    "explain",
    "fix",
    "fuse",
    "whole",
    "quotes",
    "check-table",
    "data",
)


def main() -> None:
    app = make_app("Score, validate and compare Qur'an QA (QRCD) runs, with the organisers' exact numbers.")
    # Setting up a command costs time, so the others are set up only for the help.
    for name in [name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS:
        identifier = name.replace("-", "_")
        module = import_module(f"qrcd_eval.cli.{identifier}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, identifier))
    run_app(app)
