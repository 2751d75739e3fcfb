"""Whom `compare` sets side by side: the user's runs, and a leaderboard's systems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from qrcd_eval.analysis.lineup import Published
from qrcd_eval.api.scoring import score
from qrcd_eval.api.standings import Listing
from qrcd_eval.cli.results import short_names
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.results import Result
from qrcd_eval.model.selection import Selector


@dataclass
class Field:
    """What the rows have on one split."""

    results: dict[int, Result] = field(default_factory=dict)
    published: dict[int, Published] = field(default_factory=dict)


class Entrants:
    def __init__(self, results: Sequence[Result], names: Sequence[str]) -> None:
        """Runs that are given one name share a row."""
        self.names = list(dict.fromkeys(names)) if names else short_names(results)
        self.fields: dict[str, Field] = {}
        """By signature."""
        for at, result in enumerate(results):
            row = self.names.index(names[at]) if names else at
            taken = self.fields.setdefault(result.signature, Field()).results
            if (other := taken.setdefault(row, result)) is not result:
                raise QrcdError(
                    f"{other.run} and {result.run} are both runs of {result.split.name}, and both are named "
                    f"{names[at]}. A row has one run of each split, so give one of them another --name."
                )
        if len(self.fields) > 1 and not names:
            first, other = [next(iter(field.results.values())) for field in self.fields.values()][:2]
            raise QrcdError(
                f"{first.run} was scored on {first.split.name} and {other.run} on {other.split.name}. "
                "Compare runs of one split, or give each run a --name: runs with one name share a row."
            )

    def add(self, systems: Sequence[Sequence[Listing]], names: Sequence[str], choice: Selector) -> None:
        """On the splits of the user's runs; without any, on those where one of these systems has a run."""
        signatures = list(self.fields) or [
            listing.signature
            for listings in systems
            for listing in listings
            if listing.run and choice.split in (None, listing.split)
        ]
        if not signatures:
            raise QrcdError("None of these systems has a run to score there. Name one that has, or your own.")
        for at, listings in enumerate(systems):
            if not (found := [listing for listing in listings if listing.signature in signatures]):
                has = ", ".join(f"{listing.split} ({listing.signature})" for listing in listings)
                raise QrcdError(
                    f"{listings[0].key} has results only for {has}, but the other runs were scored as "
                    f"{', '.join(dict.fromkeys(signatures))}. Only scores with one signature can be compared."
                )
            self.names.append(names[at] if names else listings[0].name)
            for listing in found:
                self._enter(len(self.names) - 1, listing, choice)

    def _enter(self, row: int, listing: Listing, choice: Selector) -> None:
        entered = self.fields.setdefault(listing.signature, Field())
        if listing.run is None:
            entered.published[row] = Published(listing.figures, listing.source)
            return
        split = next((result.split for result in entered.results.values()), None)
        result = entered.results[row] = score(listing.fetch(), choice if split is None else split)
        if result.signature != listing.signature:
            raise QrcdError(
                f"The board {listing.split} is scored as {listing.signature}, but {listing.key} was scored "
                f"here as {result.signature}. Name the board's data with --split or --gold."
            )
