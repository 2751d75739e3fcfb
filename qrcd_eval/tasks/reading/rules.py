"""What can be wrong with a reading run. The codes are stable."""

from qrcd_eval.findings import Rule, Rules

FORMAT = '{"pq_id": [{"answer": "…", "rank": 1, "score": 0.9}, …]}'
_WASTED = Rule("warning", "Remove it, so that the next answer moves up.", "--drop-wasted")
_INDICES = "Give strt_token_indx and end_token_indx: inclusive, from 0, into passage.split()."

RULES = Rules(
    {
        "other-shape": Rule("refusal", f"A run is {FORMAT}", ""),
        "not-a-run": Rule("refusal", f"A run is {FORMAT}"),
        "tab-in-id": Rule("warning", "Write _ in its place.", ""),
        "repeated-key": Rule("refusal", "Keep the one that you mean."),
        "bad-answer": Rule("refusal", 'Give each answer as {"answer": "…", "rank": 1, "score": 0.9}.'),
        "rank-order": Rule("refusal", "List the answers best first.", "--order list|rank|score"),
        "bad-rank": Rule("error", "Number each pair's answers 1, 2, 3… as integers.", ""),
        "bad-score": Rule("error", "Give each answer a finite number as its score.", ""),
        "rising-score": Rule("error", "The list's order is the ranking; make the scores fall with it.", ""),
        "tied-score": Rule("warning", "The list's order decides; make the scores fall with it.", ""),
        "no-answers": Rule("error", "Give at least one answer, or leave the pair out.", ""),
        "too-many-answers": Rule("warning", "Remove the rest.", ""),
        "empty-answer": _WASTED,
        "repeated-answer": _WASTED,
        "stop-words-only": _WASTED,
        "not-in-passage": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
        "mostly-not-in-passage": Rule("error", "Cut answers from the passage's own text.", "--snap"),
        "split-word": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
        "risky-mark": Rule("warning", "Remove the mark; here it counts as punctuation."),
        "bad-indices": Rule("refusal", _INDICES, ""),
        "token-count": Rule("error", _INDICES, ""),
        "text-differs": Rule("warning", "The indices decide the score; check them.", "--reindex"),
        "shifted-indices": Rule("warning", _INDICES, ""),
        "other-edition": Rule("refusal", "The gold decides the rules, never the run."),
    }
)
NULL_ANSWER = Rule(
    "refusal", 'To say "no answer" in 2023, give the pair []. If the system failed on it, leave the pair out.'
)
