"""HTML and SVG. The leaderboard builds on these templates and styles, so that both show a pair alike."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from qrcd_eval.core.display import printable

STATIC = Path(__file__).parent / "static"


class Point(NamedTuple):
    """One row of an interval chart."""

    label: str
    value: float
    interval: tuple[float, float]


def environment(*folders: Path) -> jinja2.Environment:
    """Every value is escaped, in every template."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent / "templates"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["figure"] = lambda value: "–" if value is None else f"{value:.3f}"
    templates.filters["printable"] = printable
    return templates


def embedded_style() -> str:
    """The style sheet with its font inside, for a page that stands alone."""
    font = b64encode((STATIC / "amiri.woff2").read_bytes()).decode()
    return (STATIC / "base.css").read_text("utf-8").replace("amiri.woff2", f"data:font/woff2;base64,{font}")


def interval_chart(points: Sequence[Point], axis: str) -> str:
    """An SVG with one row a point, on an axis in tenths that holds them all."""
    ends = [end for point in points for end in (*point.interval, point.value)]
    low = min(int(min(ends) * 10), 9)
    high = min(int(max(ends) * 10) + 1, 10)
    return environment().get_template("intervals.svg").render(points=points, axis=axis, low=low, high=high)
