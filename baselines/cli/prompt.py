from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer

import qrcd_eval
from baselines.cli import common
from baselines.prompt.job import ask_all, usage
from baselines.prompt.messages import DEFAULT_PROMPT, Prompt, example_pool, read_prompt
from baselines.prompt.store import Reply, Store
from baselines.reader.corpora import open_split
from qrcd_eval import QrcdError, terminal
from qrcd_eval.kit import check_output, counted

_ASKING, _REQUESTS = "What is asked", "Requests"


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
    return value


def prompt(
    base_url: Annotated[str, typer.Option(metavar="URL", help="Such as http://localhost:8000/v1.")],
    model: Annotated[str, typer.Option(help="The model's name on that server.")],
    split: common.SplitOption,
    out: common.RunOption,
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
        int | None, typer.Option(min=1, help="Ask only about the first pairs.", rich_help_panel=_ASKING)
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
    nearest: Annotated[
        bool, typer.Option("--nearest", help="Move misquotes onto the nearest span. It changes scores.")
    ] = False,
) -> None:
    """Ask a language model on an OpenAI-compatible server. Any key is read from OPENAI_API_KEY."""
    common.require_extra("prompt", ["openai"])
    from baselines.prompt.server import Server

    fields = _json_object(extra)
    request = {"model": model, "temperature": temperature, "max_tokens": max_tokens} | fields
    server = Server(base_url, request, retries=retries, timeout=timeout)
    pairs = open_split(split, answers=False)
    train = open_split(f"{pairs.edition.name}/train") if shots else None
    pool = example_pool(train, shots, seed) if train else ()
    prompting = Prompt(read_prompt(prompt_file or DEFAULT_PROMPT), pairs, pool, shots)

    check_output(out, [pairs.path, prompt_file])
    store = Store(out)
    for path in (store.replies_file, store.record_file):
        check_output(path, [pairs.path, prompt_file])
    settings = {
        "model": model,
        "temperature": temperature,
        "extra": fields,
        "edition": pairs.edition.name,
        "data_sha256": pairs.sha256,
        "prompt": prompting.text,
        "shots": shots,
        "examples": [example.pq_id for example in pool[:shots]],
    }
    record: dict[str, object] = {
        "settings": settings,
        "split": pairs.name,
        "base_url": base_url,
        **{"seed": seed, "max_tokens": max_tokens, "nearest": nearest, "qrcd_eval": qrcd_eval.__version__},
    }
    store.open(record)

    wanted = list(pairs)[:limit]
    settled = {reply.pq_id for reply in store.replies if reply.settles(max_tokens)}
    to_ask = [pair for pair in wanted if pair.pq_id not in settled]
    if done := len(wanted) - len(to_ask):
        terminal.note(f"{store.replies_file} already has replies for {counted(done, 'pair')}.")
    try:
        with common.monitor().progress("Asking", len(wanted), done) as advance:
            ask_all(
                to_ask,
                lambda pair: server.ask(pair.pq_id, prompting.messages(pair), max_tokens),
                store,
                concurrency,
                advance,
            )
    finally:
        record["usage"] = used = usage(store.replies)
        store.write_record(record)

    latest = {reply.pq_id: reply for reply in store.replies}.values()
    if all(reply.error for reply in latest):
        raise QrcdError(f"Every request to {base_url} failed, the last with: {store.replies[-1].error}")
    _advise(latest)
    repair = qrcd_eval.fix(store.replies_file, pairs, nearest=nearest)
    assert repair.quotes
    repair.write(out)
    store.write_record(record | {"quotes": repair.quotes.to_dict()})
    terminal.note(
        f"Wrote {counted(len(repair.run), 'pair')} to {out}, and the record to {store.record_file}."
    )
    terminal.note(f"Tokens: {used['prompt_tokens']:,} sent, {used['completion_tokens']:,} received.")
    terminal.note(str(repair.quotes))


def _advise(replies: Collection[Reply]) -> None:
    if failed := [reply for reply in replies if reply.error]:
        terminal.warn(
            f"The request failed for {counted(len(failed), 'pair')}, the last time with: {failed[-1].error} "
            "They are left out; repeat the command to ask again."
        )
    if cut := sum(reply.finish_reason == "length" for reply in replies):
        terminal.warn(
            f"The reply was cut off for {counted(cut, 'pair')}. "
            "They are left out; repeat the command with a higher --max-tokens to ask again."
        )
