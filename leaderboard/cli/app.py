"""The `leaderboard` program."""

from leaderboard.cli.entering import accept, add, check, import_
from leaderboard.cli.organising import build, bundle, init, table
from qrcd_eval.terminal import make_app, run_app

app = make_app("A static Qur'an QA leaderboard whose numbers are recomputed from the runs.")
for command in (add, check, accept, import_, build, table, init, bundle):
    app.command(command.__name__.rstrip("_"))(command)


def main() -> None:
    run_app(app)
