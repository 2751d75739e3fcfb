"""HTML and SVG. The leaderboard builds on these templates and styles, so that both show an item alike."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.filters import do_forceescape, do_mark_safe

from qrcd_eval.explaining import WORST_SHOWN, Explanation, ItemView, guide_of, shares
from qrcd_eval.model import Split
from qrcd_eval.wording import printable

STATIC = Path(__file__).parent / "static"
_EXAMPLES = 3
_ARABIC = re.compile("[ء-ي]+(?:،? [ء-ي]+)*")


class Point(NamedTuple):
    """One row of an interval chart."""

    label: str
    value: float
    interval: tuple[float, float] | None
    """`None` for a figure that is only reported."""
    figure: str = ""
    """The value as it is shown, where three decimals won't do."""


def environment(*folders: Path) -> jinja2.Environment:
    """Every value is escaped, in every template."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent / "templates"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters["figure"] = lambda value: "–" if value is None else f"{value:.3f}"
    templates.filters["printable"] = printable
    templates.filters["prose"] = _prose
    return templates


def _prose(text: str) -> str:
    """With `code` set as code, and Arabic in its own font and direction."""
    html = re.sub("`([^`]+)`", r"<code>\1</code>", str(do_forceescape(text)))
    return do_mark_safe(_ARABIC.sub(r'<span class="arabic" lang="ar" dir="rtl">\g<0></span>', html))


def explanation_page(run: str, split: Split, content: Explanation | ItemView) -> str:
    """One self-contained page, of a whole run or of one item."""
    values = _contents(content) if isinstance(content, Explanation) else {"whole": None, "view": content}
    template = environment().get_template("explanation.html")
    return template.render(
        values,
        run=printable(run),
        split=split,
        headings=split.edition.headings(split.cutoff),
        guide=guide_of(split.task, split.edition),
        style=embedded_style(),
    )


def _contents(whole: Explanation) -> dict[str, object]:
    """The items of each question, and for each cause those that lose most by it."""
    views: dict[str, list[ItemView]] = {}
    for view in whole.items:
        views.setdefault(whole.result.split.items[view.id].question_id, []).append(view)
    share, examples = shares(whole.result), {}
    for cause in whole.losses:
        lost = {view.id: share[view.id] * view.losses.get(cause, 0) for view in whole.items}
        examples[cause] = [key for key in nlargest(_EXAMPLES, lost, lost.__getitem__) if lost[key] > 1e-12]
    return {"whole": whole, "views": views, "examples": examples, "worst": WORST_SHOWN}


def embedded_style() -> str:
    """The style sheet with its font inside, for a page that stands alone."""
    font = b64encode((STATIC / "amiri.woff2").read_bytes()).decode()
    return (STATIC / "base.css").read_text("utf-8").replace("amiri.woff2", f"data:font/woff2;base64,{font}")


def chart(points: Sequence[Point], axis: str) -> str:
    """An SVG with a row for each score, on an axis in tenths that holds them all."""
    ends = [end for point in points for end in (point.value, *(point.interval or ()))]
    low = min(int(min(ends) * 10), 9)
    high = min(int(max(ends) * 10) + 1, 10)
    return environment().get_template("intervals.svg").render(points=points, axis=axis, low=low, high=high)
