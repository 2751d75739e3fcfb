"""Advice in the user's own terms: flags at a command line, and arguments in Python."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

_in_shell = False
_keys: dict[str, str] = {}


@contextmanager
def in_shell() -> Iterator[None]:
    """A command line's entry point runs inside this."""
    global _in_shell
    before, _in_shell = _in_shell, True
    try:
        yield
    finally:
        _in_shell = before


@contextmanager
def options_as_keys(*names: str, where: str) -> Iterator[None]:
    """For a program that takes these options from a TOML file, and has no flags for them."""
    _keys.update(dict.fromkeys(names, where))
    try:
        yield
    finally:
        _keys.clear()


def worded(*, shell: str, python: str) -> str:
    return shell if _in_shell else python


def option(name: str, value: object = True) -> str:
    """`option("drop_outside")` is `--drop-outside` or `drop_outside=True`."""
    if name in _keys:
        return f'{name} = "{value}" {_keys[name]}'
    flag = f"--{name.replace('_', '-')}"
    return worded(shell=flag if value is True else f"{flag} {value}", python=f"{name}={value!r}")


def command(name: str) -> str:
    """`command("validate")` is `qrcd-eval validate` or `qrcd_eval.validate`."""
    return worded(shell=f"`qrcd-eval {name}`", python=f"`qrcd_eval.{name}`")
