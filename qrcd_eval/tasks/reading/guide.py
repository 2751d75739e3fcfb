"""What pages tell their readers about each edition of the reading task."""

from qrcd_eval.arabic.normalise import STOP_WORDS
from qrcd_eval.model import Guide
from qrcd_eval.tasks.reading.explanation.pap import PIECE

_STOP_WORDS = "، ".join(sorted(STOP_WORDS))
_GLOSSARY = {
    "A pair": "is one question with one passage. A run's score is the mean over pairs, "
    "and a pair that the run lacks scores 0.",
    "A term": "is a word without its punctuation and its attached prefixes, "
    "so وللكافرين and الكافرين are one term.",
    "A stop word": f"is one of these, which the organisers leave out of every answer: {_STOP_WORDS}.",
    "F1": "is the harmonic mean of precision, the share of an answer that is gold, "
    "and recall, the share of the gold that the answer holds.",
}
_RUN = "A run is one JSON object in UTF-8. It lists each pair's answers, best first, under its `pq_id`."

GUIDES = {
    "2022": Guide(
        metric=(
            "A system ranks up to five answers. The first one that shares a term with a gold answer decides "
            "the partial reciprocal rank, pRR: its F1 divided by its rank. So a perfect answer in second "
            "place earns 0.5, and an answer that is not in the passage earns nothing.",
            "EM is 1 when the first answer has exactly a gold answer's terms. F1@1 is the first answer's F1.",
        ),
        glossary=_GLOSSARY,
        example='{"97:1-5_9001": [\n  {"answer": "ليلة القدر",\n   "rank": 1, "score": 0.8}]}',
        run=(f"{_RUN} Copy each answer from the passage as it is spelled there. Five answers count.",),
    ),
    "2023": Guide(
        metric=(
            "Partial average precision, pAP, rewards finding every answer. A system ranks up to ten, and "
            "they are matched with the gold by their positions in the passage. Each gold answer counts "
            "once, for the first answer that overlaps it.",
            "At each match, the F1 gathered so far is divided by the rank. The pair's score is the sum of "
            "these, divided by the number of distinct gold answers. A pair that has no answer scores 1 only "
            "if the system gives none.",
        ),
        glossary=_GLOSSARY | {"A piece": PIECE},
        example='{"97:1-5_241": [\n  {"answer": "والروح",\n'
        '   "strt_token_indx": 21, "end_token_indx": 21,\n'
        '   "rank": 1, "score": 0.8}],\n "86:11-17_384": []}',
        run=(
            f"{_RUN} Ten answers count, and `[]` says that the passage has no answer.",
            "`strt_token_indx` and `end_token_indx` are the answer's first and last token in "
            "`passage.split()`. They count from 0, both ends are included, and each full stop is a token of "
            "its own.",
        ),
    ),
}
