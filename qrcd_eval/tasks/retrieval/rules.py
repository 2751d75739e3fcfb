"""What can be wrong with a retrieval run. The codes are stable."""

from __future__ import annotations

from qrcd_eval.findings import Rule, Rules

_FORMAT = "A line is: question id, Q0, passage id, rank, score, tag."

RULES = Rules(
    {
        "other-shape": Rule("refusal", _FORMAT, ""),
        "not-a-run": Rule("refusal", f"{_FORMAT} In Python, a run is {{question: {{passage: score}}}}."),
        "bad-line": Rule("refusal", _FORMAT),
        "bad-tag": Rule("error", "End each line with one word that names the run.", ""),
        "blank-line": Rule("error", "Remove it.", ""),
        "header": Rule("error", "Remove it; in pandas, to_csv(…, header=False).", ""),
        "separators": Rule("error", "Put one tab between the fields, and nothing around them.", ""),
        "not-q0": Rule("warning", "Write Q0 as the second field.", ""),
        "bad-rank": Rule("error", "Number each question's lines 1, 2, 3… as integers.", ""),
        "bad-score": Rule("refusal", "Give each line a number as its score.", "--order list|rank"),
        "score-notation": Rule("error", 'Write it as a plain decimal; in Python, f"{score:.8f}".', ""),
        "repeated-passage": Rule("refusal", "Keep the one that you mean.", ""),
        "too-many-answers": Rule("error", "Remove the rest.", ""),
        "rank-order": Rule("warning", "Give better passages higher scores.", "--order score|rank"),
        "tied-score": Rule("warning", "Give each passage a score of its own.", "--order score|rank|list"),
        "mixed-abstention": Rule("warning", "Give either passages, or -1 alone.", "--drop-wasted"),
        "unknown-passage": Rule("warning", "Use the ids of the organisers' passages.", "--drop-wasted"),
    }
)
