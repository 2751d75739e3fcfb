from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import typer

import qrcd_eval
from baselines.cli import common
from baselines.prompt.items import examples_for, items_of, open_items
from baselines.prompt.job import ask_all, usage
from baselines.prompt.messages import MEMORY, PASSAGE, RESPONSE_FORMAT, RETRIEVED, Prompt, read_prompt
from baselines.prompt.store import LIMIT_FIELDS, Reply, Store, limit_of
from qrcd_eval import QrcdError, terminal
from qrcd_eval.io import check_output
from qrcd_eval.registry import SPLITS
from qrcd_eval.tasks.reading.splits import ReadingSplit
from qrcd_eval.wording import counted

_ASKING, _REQUESTS = "What is asked", "Requests"
_TOP = 5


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
    if (limit := limit_of(value)) and type(limit[1]) is not int:
        raise typer.BadParameter(f"Give {limit[0]} as a whole number.", param_hint="--extra")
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
    passages: Annotated[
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
        typer.Option(min=1, help="How many of them.", show_default=str(_TOP), rich_help_panel=_ASKING),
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
    common.require_extra("prompt", ["openai"])
    from baselines.prompt.server import Server

    fields = _json_object(extra)
    request: dict[str, Any] = {"model": model, "temperature": temperature}
    request |= {} if limit_of(fields) else {"max_tokens": max_tokens}
    request |= {"response_format": RESPONSE_FORMAT} if json_schema else {}
    server = Server(base_url, request | fields, retries=retries, timeout=timeout)
    if top and not passages:
        raise typer.BadParameter("it goes with --passages.", param_hint="--top")
    data = open_items(split, edition)
    noun, abstains = data.task.item, not isinstance(data, ReadingSplit) or data.edition.abstains
    if not (abstains or edition or split in SPLITS):
        terminal.warn(
            f"{split} is taken for pairs of {data.edition.name}, so the model is told always to answer. "
            'Give --edition 2023 if "no answer" is an answer, or --edition 2022 to confirm.'
        )
    top = top or _TOP
    items = items_of(data, passages, top)
    source = PASSAGE if isinstance(data, ReadingSplit) else RETRIEVED if passages else MEMORY
    prompting = Prompt(
        text=read_prompt(prompt_file, source, json_schema),
        source=source,
        max_answers=data.cutoff,
        abstains=abstains,
        as_json=json_schema,
        pool=examples_for(data, shots, seed, top if passages else None),
        shots=shots,
    )

    inputs = [data.path, prompt_file, passages]
    check_output(out, inputs)
    store = Store(out)
    for path in (store.replies_file, store.record_file):
        check_output(path, inputs)
    settings = {
        "model": model,
        "temperature": temperature,
        "extra": fields,
        "edition": data.edition.name,
        "data_sha256": data.sha256,
        "prompt": prompting.text,
        "shots": shots,
        "examples": [example.id for example in prompting.pool[:shots]],
        "json_schema": json_schema or None,
        "passages": passages and {"top": top, "sha256": sha256(json.dumps(items).encode()).hexdigest()},
    }
    record: dict[str, object] = {
        "settings": settings,
        "split": data.name,
        "retrieval_run": passages and passages.name,
        "base_url": base_url,
        **{"seed": seed, "max_tokens": server.limit, "nearest": nearest, "qrcd_eval": qrcd_eval.__version__},
    }
    with store.open(record):
        wanted = items[:limit]
        settled = {reply.pq_id for reply in store.replies if reply.settles(server.limit)}
        to_ask = [item for item in wanted if item.id not in settled]
        if done := len(wanted) - len(to_ask):
            terminal.note(f"{store.replies_file} already has replies for {counted(done, noun)}.")
        try:
            with common.monitor().progress("Asking", len(wanted), done) as advance:
                ask_all(
                    to_ask,
                    lambda item: server.ask(item.id, prompting.messages(item)),
                    store,
                    concurrency,
                    advance,
                )
        finally:
            record["usage"] = used = usage(store.replies)
            store.write_record(record)

        replies = store.standing()
        if all(reply.error for reply in replies):
            raise QrcdError(f"Every request to {base_url} failed, the last with: {store.replies[-1].error}")
        _advise(replies, fields, noun)
        repair = qrcd_eval.fix([asdict(reply) for reply in replies], data, nearest=nearest)
        assert repair.quotes
        repair.write(out)
        store.write_record(record | {"quotes": repair.quotes.to_dict()})
    terminal.note(f"Wrote {counted(len(repair.run), noun)} to {out}, and the record to {store.record_file}.")
    terminal.note(f"Tokens: {used['prompt_tokens']:,} sent, {used['completion_tokens']:,} received.")
    terminal.note(str(repair.quotes))


def _advise(replies: Collection[Reply], extra: Mapping[str, Any], noun: str) -> None:
    if failed := [reply for reply in replies if reply.error]:
        terminal.warn(
            f"The request failed for {counted(len(failed), noun)}, the last time with: {failed[-1].error} "
            "They are left out; repeat the command to ask again."
        )
    if cut := sum(reply.cut_off for reply in replies):
        name, _ = limit_of(extra) or ("max_completion_tokens", None)
        where = f"{name} in --extra" if extra.keys() & LIMIT_FIELDS else "--max-tokens"
        terminal.warn(
            f"The reply was cut off for {counted(cut, noun)}. "
            f"They are left out; repeat the command with a higher {where} to ask again."
        )
    if reasons := [str(reply.blocked) for reply in replies if reply.blocked]:
        terminal.warn(
            f"The model refused, or the server's filter stopped it, for {counted(len(reasons), noun)}, "
            f"the last time with: {reasons[-1][:200].rstrip('.')}. They are left out for good."
        )
