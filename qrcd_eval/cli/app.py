"""The `qrcd-eval` program."""

from qrcd_eval.cli import check_table, compare, data, explain, fix, fuse, score, validate
from qrcd_eval.cli.shell import make_app, run_app

app = make_app("Score, validate and compare Qur'an QA (QRCD) runs, with the organisers' exact numbers.")
for command in (
    score.score,
    validate.validate,
    compare.compare,
    explain.explain,
    fix.fix,
    fuse.fuse,
    check_table.check_table,
):
    app.command()(command)
app.add_typer(data.app, name="data")


def main() -> None:
    run_app(app)
