"""An explanation as an HTML page."""

from __future__ import annotations

from pathlib import Path

import jinja2

from qrcd_eval.analysis import pages
from qrcd_eval.model.explanation import Explanation
from qrcd_eval.model.split import Split
from qrcd_eval.reading.explanation.view import PairExplanation


def environment(*folders: Path) -> jinja2.Environment:
    """With the templates that show a pair."""
    return pages.environment(*folders, Path(__file__).parent / "templates")


def explanation_page(run: str, split: Split, content: Explanation | PairExplanation) -> str:
    """One self-contained page, of a whole run or of one pair."""
    whole = content if isinstance(content, Explanation) else None
    return (
        environment()
        .get_template("explanation.html")
        .render(
            run=run,
            split=split,
            headings=split.edition.headings(split.cutoff),
            whole=whole,
            views=whole.pairs if whole else [content],
            style=pages.embedded_style(),
        )
    )
