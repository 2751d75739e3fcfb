from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import qrcd_eval
from baselines.cli import common
from baselines.prompt.job import ask_all, usage
from baselines.prompt.messages import DEFAULT_PROMPT, RESPONSE_FORMAT, Prompt, example_pool, read_prompt
from baselines.prompt.store import LIMIT_FIELDS, Reply, Store, limit_of
from baselines.reader.corpora import open_split
from qrcd_eval import QrcdError, terminal
from qrcd_eval.kit import SPLITS, check_output, counted
from qrcd_eval.kit.reading import ReadingSplit, as_reading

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
    if (limit := limit_of(value)) and type(limit[1]) is not int:
        raise typer.BadParameter(f"Give {limit[0]} as a whole number.", param_hint="--extra")
    return value


def prompt(
    base_url: Annotated[str, typer.Option(metavar="URL", help="Such as http://localhost:8000/v1.")],
    model: Annotated[str, typer.Option(help="The model's name on that server.")],
    split: common.SplitOption,
    out: common.RunOption,
    edition: Annotated[
        str | None,
        typer.Option(
            help='For a file of pairs: 2023 allows "no answer", and 2022 does not.',
            show_default="the data's",
            rich_help_panel=_ASKING,
        ),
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
    pairs = _open(split, edition)
    train = open_split(f"{pairs.edition.name}/train") if shots else None
    pool = example_pool(train, shots, seed) if train else ()
    prompting = Prompt(
        read_prompt(prompt_file or DEFAULT_PROMPT, json_schema), pairs, pool, shots, json_schema
    )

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
        **({"json_schema": True} if json_schema else {}),
    }
    record: dict[str, object] = {
        "settings": settings,
        "split": pairs.name,
        "base_url": base_url,
        **{"seed": seed, "max_tokens": server.limit, "nearest": nearest, "qrcd_eval": qrcd_eval.__version__},
    }
    with store.open(record):
        wanted = list(pairs)[:limit]
        settled = {reply.pq_id for reply in store.replies if reply.settles(server.limit)}
        to_ask = [pair for pair in wanted if pair.pq_id not in settled]
        if done := len(wanted) - len(to_ask):
            terminal.note(f"{store.replies_file} already has replies for {counted(done, 'pair')}.")
        try:
            with common.monitor().progress("Asking", len(wanted), done) as advance:
                ask_all(
                    to_ask,
                    lambda pair: server.ask(pair.pq_id, prompting.messages(pair)),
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
        _advise(replies, fields)
        repair = qrcd_eval.fix([asdict(reply) for reply in replies], pairs, nearest=nearest)
        assert repair.quotes
        repair.write(out)
        store.write_record(record | {"quotes": repair.quotes.to_dict()})
    terminal.note(
        f"Wrote {counted(len(repair.run), 'pair')} to {out}, and the record to {store.record_file}."
    )
    terminal.note(f"Tokens: {used['prompt_tokens']:,} sent, {used['completion_tokens']:,} received.")
    terminal.note(str(repair.quotes))


def _open(split: str, edition: str | None) -> ReadingSplit:
    if edition and split in SPLITS:
        return as_reading(qrcd_eval.load_split(split, answers=False, edition=edition))
    if edition:
        return as_reading(qrcd_eval.load_gold(split, edition=edition))
    pairs = open_split(split, answers=False)
    if split not in SPLITS and not pairs.edition.abstains:
        terminal.warn(
            f"{split} is taken for pairs of {pairs.edition.name}, so the model is told always to answer. "
            'Give --edition 2023 if "no answer" is an answer, or --edition 2022 to confirm.'
        )
    return pairs


def _advise(replies: Collection[Reply], extra: Mapping[str, Any]) -> None:
    if failed := [reply for reply in replies if reply.error]:
        terminal.warn(
            f"The request failed for {counted(len(failed), 'pair')}, the last time with: {failed[-1].error} "
            "They are left out; repeat the command to ask again."
        )
    if cut := sum(reply.cut_off for reply in replies):
        name, _ = limit_of(extra) or ("max_completion_tokens", None)
        where = f"{name} in --extra" if extra.keys() & LIMIT_FIELDS else "--max-tokens"
        terminal.warn(
            f"The reply was cut off for {counted(cut, 'pair')}. "
            f"They are left out; repeat the command with a higher {where} to ask again."
        )
    if reasons := [str(reply.blocked) for reply in replies if reply.blocked]:
        terminal.warn(
            f"The model refused, or the server's filter stopped it, for {counted(len(reasons), 'pair')}, "
            f"the last time with: {reasons[-1][:200].rstrip('.')}. They are left out for good."
        )
