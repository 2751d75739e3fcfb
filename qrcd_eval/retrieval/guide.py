"""What pages tell their readers about the retrieval task."""

from qrcd_eval.model.guide import Guide

GUIDE = Guide(
    metric=(
        "A system returns up to ten passages for each question, or says that no passage answers it. "
        "Its passages are ordered by their scores.",
        "A question's average precision (AP) adds up the precision at each relevant passage, and divides the "
        "sum by the number of all its relevant passages, even if there are more than ten. Its reciprocal "
        "rank (RR) is 1 over the rank of the first relevant passage. A question without an answer scores 1 "
        "on both if the system returns `-1` alone, and 0 otherwise.",
        "So abstaining on every question earns the share of questions that have no answer.",
        "MAP and MRR are the means of AP and RR over every judged question, with 0 for one that the run "
        "lacks. The organisers' script, whose figures papers report, gives the same unless the run lacks "
        "questions. Where both are shown, the mean over every question is marked (all).",
    ),
    glossary={
        "A passage": "is one of 1,266 that cover the Qur'an. `2:1-2` is surah 2, verses 1 to 2.",
        "A relevant passage": "is one that the dataset's judges found to hold an answer to the question.",
        "The precision": "at a rank is the share of relevant passages among those down to that rank.",
    },
    example="114\tQ0\t28:76-80\t1\t0.93\tmyrun\n114\tQ0\t29:38-40\t2\t0.41\tmyrun\n260\tQ0\t-1\t1\t1.0\tmyrun",
    run=(
        "A run is a text file with one line for each passage. Its six fields, parted by tabs, are the "
        "question's id, `Q0`, the passage's id, its rank, its score and one word that names the run.",
        "Give at most ten passages for a question, with scores that fall, written as plain decimals. "
        "To say that a question has no answer, give it one line with the passage `-1`.",
    ),
)
