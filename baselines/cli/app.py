"""The `baselines` program."""

from baselines.cli import ask, predict, prompt, reproduce, retrieve, simple, train
from qrcd_eval.terminal import make_app, run_app

app = make_app("Reference systems for Qur'an QA that write valid QRCD runs.")
for command in (
    simple.simple,
    train.train,
    predict.predict,
    prompt.prompt,
    retrieve.retrieve,
    retrieve.train_retriever,
    ask.answer,
    ask.ask,
    reproduce.reproduce,
):
    app.command()(command)


def main() -> None:
    run_app(app)
