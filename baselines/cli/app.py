"""The `baselines` program."""

from baselines.cli import ask, predict, prompt, retrieve, train
from qrcd_eval.terminal import make_app, run_app

app = make_app("Reference systems for Qur'an QA that write valid QRCD runs.")
for command in (
    predict.simple,
    train.train,
    predict.predict,
    prompt.prompt,
    retrieve.retrieve,
    retrieve.train_retriever,
    ask.answer,
    ask.ask,
    train.reproduce,
):
    app.command()(command)


def main() -> None:
    run_app(app)
