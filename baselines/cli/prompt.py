from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import typer

import qrcd_eval
from baselines.cli import common
from baselines.prompt.job import Job
from baselines.prompt.server import LIMIT_FIELDS, Reply, Server, limit_of
from qrcd_eval import QrcdError, terminal
from qrcd_eval.detect import Selector, choose
from qrcd_eval.io import check_output
from qrcd_eval.wording import counted

_ASKING, _REQUESTS = "What is asked", "Requests"
_SCHEMA = {
    "type": "object",
    "properties": {"answers": {"type": "array", "items": {"type": "string"}}},
    "required": ["answers"],
    "additionalProperties": False,
}
_AS_JSON = {"type": "json_schema", "json_schema": {"name": "answers", "strict": True, "schema": _SCHEMA}}


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict) or value.keys() & {"messages", "model", "stream"}:
        raise typer.BadParameter(
            """Give a JSON object without messages, model or stream, such as '{"top_p": 0.9}'.""",
            param_hint="--extra",
        )
    if type(limit_of(value)) not in (int, type(None)):
        raise typer.BadParameter("Give the limit of tokens as a whole number.", param_hint="--extra")
    return value


def prompt(
    base_url: Annotated[str, typer.Option(metavar="URL", help="Such as http://localhost:8000/v1.")],
    model: Annotated[str, typer.Option(help="The model's name on that server.")],
    split: Annotated[
        str, typer.Option(help="A split of any task, such as 2023/dev, or a file of pairs or of questions.")
    ],
    out: common.RunOption,
    edition: Annotated[
        str | None,
        typer.Option(
            help='For your own file: 2022, 2023 (which allows "no answer"), 2023-retrieval or 2023-whole.',
            show_default="the data's",
            rich_help_panel=_ASKING,
        ),
    ] = None,
    retrieved: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN",
            help="Show each question the best passages of this retrieval run.",
            show_default="from memory",
            rich_help_panel=_ASKING,
        ),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="How many of them.", show_default="5", rich_help_panel=_ASKING),
    ] = None,
    shots: Annotated[
        int, typer.Option(min=0, help="Worked examples from the train split.", rich_help_panel=_ASKING)
    ] = 0,
    seed: Annotated[int, typer.Option(help="Chooses the examples.", rich_help_panel=_ASKING)] = 0,
    prompt_file: Annotated[
        Path | None,
        typer.Option(
            "--prompt",
            metavar="FILE",
            help="Your own, with {passage} and {question}.",
            rich_help_panel=_ASKING,
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Ask only about the first N.", rich_help_panel=_ASKING)
    ] = None,
    temperature: Annotated[
        float, typer.Option(min=0, max=2, help="0 takes the likeliest words.", rich_help_panel=_REQUESTS)
    ] = 0,
    max_tokens: Annotated[
        int, typer.Option(min=1, help="Of a reply, with its reasoning.", rich_help_panel=_REQUESTS)
    ] = 1024,
    extra: Annotated[
        str, typer.Option(metavar="JSON", help="More fields; null removes one.", rich_help_panel=_REQUESTS)
    ] = "{}",
    concurrency: Annotated[
        int, typer.Option(min=1, max=256, help="Requests at a time.", rich_help_panel=_REQUESTS)
    ] = 4,
    retries: Annotated[
        int, typer.Option(min=0, help="After a rate limit or a server's fault.", rich_help_panel=_REQUESTS)
    ] = 4,
    timeout: Annotated[
        int, typer.Option(min=1, help="Seconds to wait for a reply.", rich_help_panel=_REQUESTS)
    ] = 600,
    json_schema: Annotated[
        bool,
        typer.Option(
            "--json-schema", help="Have the server hold replies to a schema.", rich_help_panel=_REQUESTS
        ),
    ] = False,
    nearest: Annotated[
        bool, typer.Option("--nearest", help="Move misquotes onto the nearest span. It changes scores.")
    ] = False,
) -> None:
    """Ask a language model on an OpenAI-compatible server. Any key is read from OPENAI_API_KEY."""
    common.require_extra("prompt")
    from qrcd_eval.prompting.prompts import Item, Prompts
    from qrcd_eval.taking import TOP

    fields = _json_object(extra)
    request: dict[str, Any] = {"model": model, "temperature": temperature}
    request |= {} if limit_of(fields) else {"max_tokens": max_tokens}
    request |= ({"response_format": _AS_JSON} if json_schema else {}) | fields
    server = Server(base_url, request, retries=retries, timeout=timeout)
    if top and not retrieved:
        raise typer.BadParameter("it goes with --retrieved.", param_hint="--top")
    data, top = Selector(*choose(split), edition=edition).load(answers=False), top or TOP
    prompts = Prompts(
        data, retrieved=retrieved, top=top, shots=shots, seed=seed, file=prompt_file, as_json=json_schema
    )
    if not (
        prompts.abstains or edition or data.has_answers or data.task.catalog.split_with_checksum(data.sha256)
    ):
        raise QrcdError(
            f'{split} does not show whether "no answer" is an answer. '
            "Give --edition 2023 if it is, and --edition 2022 if the model is always to answer."
        )
    job, noun = Job(out), data.task.item
    for path in (out, job.replies_file, job.record_file):
        check_output(path, [data.path, prompt_file, retrieved])
    asked = sha256(json.dumps([item[:5] for item in prompts.items]).encode()).hexdigest()
    settings = {
        "model": model,
        "temperature": request["temperature"],
        "extra": {name: server.secrets.hidden[name] for name in fields},
        "edition": data.edition.name,
        "data_sha256": data.sha256,
        "prompt": prompts.text,
        "shots": shots,
        "examples": [example.id for example in prompts.pool[:shots]],
        "json_schema": json_schema or None,
        "passages": retrieved and {"top": top, "sha256": asked},
    }
    record: dict[str, object] = {
        "settings": settings,
        "split": data.name,
        "retrieval_run": retrieved and retrieved.name,
        "base_url": base_url,
        **{"seed": seed, "max_tokens": server.limit, "nearest": nearest, "qrcd_eval": qrcd_eval.__version__},
    }

    def ask(item: Item) -> Reply:
        return replace(server.ask(item.id, prompts.messages(item)), shown=item.shown)

    with job.open(record, prompts.items):
        wanted = prompts.items[:limit]
        to_ask = job.unsettled(wanted, server.limit)
        if done := len(wanted) - len(to_ask):
            terminal.note(f"{job.replies_file} already has replies for {counted(done, noun)}.")
        try:
            with common.monitor().progress("Asking", len(wanted), done) as advance:
                job.ask_all(to_ask, ask, concurrency, advance)
        finally:
            record["usage"] = used = job.usage()
            job.write_record(record)
        if all(reply.error for reply in job.replies):
            raise QrcdError(f"Every request to {base_url} failed, the last with: {job.replies[-1].error}")
        _advise(job.standing(), fields, noun)
        repair = qrcd_eval.fix(job.replies_file, data, nearest=nearest)
        assert repair.quotes
        repair.write(out)
        job.write_record(record | {"quotes": repair.quotes.to_dict()})
    terminal.note(f"Wrote {counted(len(repair.run), noun)} to {out}, and the record to {job.record_file}.")
    terminal.note(f"Tokens: {used['prompt_tokens']:,} sent, {used['completion_tokens']:,} received.")
    if data.has_answers and not limit:
        result = qrcd_eval.score(repair, data)
        terminal.say("  ".join(f"{name} {result[key]:.3f}" for key, name in data.edition.headings().items()))
    terminal.note(" ".join([str(repair.quotes), *(f"{loss}." for loss in repair.lost)]))


def _advise(replies: Collection[Reply], extra: Mapping[str, Any], noun: str) -> None:
    name = next((name for name in LIMIT_FIELDS if extra.get(name)), None)
    higher = (
        f"repeat the command with a higher {f'{name} in --extra' if name else '--max-tokens'} to ask again"
    )
    again = "repeat the command to ask again"
    early = [r.finish_reason for r in replies if not (r.error or r.complete or r.at_limit or r.blocked)]
    for what, reasons, remedy in (
        ("The request failed", [r.error for r in replies if r.error], again),
        ("The reply was cut off", [r.finish_reason for r in replies if r.at_limit], higher),
        ("The server ended the reply early", early, again),
        (
            "The model refused, or a filter stopped it,",
            [r.blocked for r in replies if r.blocked],
            "that is final",
        ),
    ):
        if reasons:
            last = str(reasons[-1])[:300].rstrip(".")
            terminal.warn(
                f"{what} for {counted(len(reasons), noun)}, the last time with: {last}. "
                f"They are left out; {remedy}."
            )
