"""Asking about every item that has no reply yet, several at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

from baselines.prompt.items import Item
from baselines.prompt.store import Reply, Store
from qrcd_eval import QrcdError

FAILURES_IN_A_ROW = 10
"""After so many, the fault is the server's or the settings', and not an item's."""


def ask_all(
    items: Sequence[Item],
    ask: Callable[[Item], Reply],
    store: Store,
    workers: int,
    advance: Callable[[], None],
) -> None:
    """Each worker stores its own reply, so those under way are kept when the job is interrupted."""
    stop = Event()

    def work(item: Item) -> Reply | None:
        if stop.is_set():
            return None
        try:
            reply = ask(item)
            store.add(reply)
        except Exception:
            stop.set()
            raise
        return reply

    with ThreadPoolExecutor(workers) as pool:
        try:
            failures = 0
            for done in as_completed([pool.submit(work, item) for item in items]):
                reply = done.result()
                advance()
                failures = failures + 1 if reply and reply.error else 0
                if reply and failures == FAILURES_IN_A_ROW:
                    raise QrcdError(
                        f"{failures} requests in a row failed, the last with: {reply.error} "
                        "Check the server, then repeat the command to resume."
                    )
        finally:
            stop.set()


def usage(replies: Sequence[Reply]) -> dict[str, object]:
    """Of all stored replies, those that were asked again included."""
    answered = [reply for reply in replies if not reply.error]
    return {
        "models": sorted({str(reply.model) for reply in answered if reply.model}),
        "replies": len(answered),
        "failed_requests": len(replies) - len(answered),
        "cut_off": sum(reply.cut_off for reply in answered),
        "blocked": sum(bool(reply.blocked) for reply in answered),
        "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in answered),
        "completion_tokens": sum(reply.completion_tokens or 0 for reply in answered),
        "replies_without_token_counts": sum(reply.completion_tokens is None for reply in answered),
    }
