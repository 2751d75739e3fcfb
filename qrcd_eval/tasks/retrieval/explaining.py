"""How one question's average precision comes about, and why it is not 1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qrcd_eval.explaining import Explainer, Find, Grouping, Guide, ItemView, Line, by_size, precision_losses
from qrcd_eval.findings import DataUnavailableError
from qrcd_eval.model import Edition, Result, mean
from qrcd_eval.tasks.retrieval.catalog import MAP
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER, Question
from qrcd_eval.tasks.retrieval.metrics import abstains, relevant_ranks
from qrcd_eval.tasks.retrieval.runs import Hit, ranking
from qrcd_eval.tasks.retrieval.splits import as_retrieval
from qrcd_eval.wording import counted


class RetrievalExplainer(Explainer):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.causes = {
            "missed": f"relevant passages are not among the first {self.split.cutoff}",
            "rank": "relevant passages stand below others",
            "over_cutoff": "more passages are relevant than a run may return",
        }
        self._questions: Mapping[str, str] = {}
        self._passages: Mapping[str, str] = {}
        split = as_retrieval(self.split)
        try:
            self._questions, self._passages = split.questions, split.passages if split.collection else {}
        except DataUnavailableError as error:
            self.notes.append(f"Only ids are shown, without their texts: {error}")
        silence = mean(not question.answers for question in split)
        verdict = ", which is more than this run" if silence > result[MAP] else ""
        self.notes.append(f"Saying “no answer” to every question scores {silence:.3f}{verdict}.")

    def abstains(self, answers: Sequence[Hit]) -> bool:
        return abstains(ranking(answers, self.split.cutoff))

    def groupings(self) -> Mapping[str, Grouping]:
        return {
            "kind of question": lambda q: (0, "with answers") if q.answers else (1, "without an answer"),
            "number of relevant passages": lambda question: by_size(len(question.answers)),
        }

    def view(self, item: Question, answers: Sequence[Hit]) -> ItemView:
        key, relevant, cutoff = item.question_id, item.answers, self.split.cutoff
        listed, scores = ranking(answers), self.scores(key)
        rank_of = {passage: rank for rank, passage in enumerate(listed, 1)}

        def answer(rank: int, passage: str) -> Line:
            if passage == NO_ANSWER:
                return Line(
                    str(rank), "", remark="no answer", earns=not relevant and scores[MAP] > 0, place=passage
                )
            found, text = passage in relevant, self._passages.get(passage, "")
            return Line(
                str(rank), text, remark="relevant" if found else "not relevant", earns=found, place=passage
            )

        def gold(passage: str) -> Line:
            rank, text = rank_of.get(passage, 0), self._passages.get(passage, "")
            fate = f"returned at rank {rank}" if rank else "missed"
            reason = f"Only the first {cutoff} passages count." if rank > cutoff else ""
            return Line("gold", text, remark=fate, earns=0 < rank <= cutoff, reason=reason, place=passage)

        ranks, count = relevant_ranks(listed[:cutoff], relevant), len(relevant)
        arithmetic = [f"The run finds {len(ranks) or 'none'} of the {counted(count, 'relevant passage')}."]
        if ranks:
            precisions = " + ".join(f"{nth}/{rank}" for nth, rank in enumerate(ranks, 1))
            arithmetic.append(f"AP = ({precisions}) / {count} = {scores[MAP]:.3f}")
            arithmetic.append(f"RR = 1/{ranks[0]} = {1 / ranks[0]:.3f}")
        unfound = ["missed"] * (cutoff - len(ranks)) + ["over_cutoff"] * count
        return ItemView(
            id=key,
            question=self._questions.get(key, ""),
            scores=scores,
            golds=tuple(map(gold, relevant)),
            answers=tuple(answer(rank, passage) for rank, passage in enumerate(listed[:cutoff], 1)),
            arithmetic=tuple(arithmetic),
            losses=precision_losses([Find(rank, 1, {}) for rank in ranks], unfound, count),
        )


EXPLAINER = RetrievalExplainer


def guide(edition: Edition) -> Guide:
    return Guide(
        task="Retrieval",
        aim="A system gets a question, and ranks up to ten passages that answer it, or says none does.",
        metric=(
            "A question without an answer scores 1 if the system returns `-1` alone, and 0 otherwise. "
            "So abstaining on every question earns the share of questions that have no answer.",
            "MAP and MRR are the means of AP and RR over every judged question, with 0 for one that the run "
            "lacks. The organisers' script, whose figures papers report, gives the same unless the run lacks "
            "questions. Where both are shown, the mean over every question is marked (all).",
        ),
        glossary={
            "A passage": "is one of 1,266 that cover the Qur'an. `2:1-2` is sura 2, verses 1 to 2.",
            "A relevant passage": "is one that the dataset's judges found to hold an answer: the gold.",
            "A rank": "is a passage's place in the run, whose passages are ordered by their scores.",
            "AP": "is average precision. At each relevant passage, it takes the share of relevant ones down "
            "to that rank. It divides their sum by the number of all relevant passages, even if over ten.",
            "RR": "is the reciprocal rank: 1 over the rank of the first relevant passage.",
        },
        example="114\tQ0\t28:76-80\t1\t0.93\tmyrun\n114\tQ0\t29:38-40\t2\t0.41\tmyrun\n"
        "260\tQ0\t-1\t1\t1.0\tmyrun",
        run=(
            "A run is a text file with one line for each passage. Its six fields, parted by tabs, are the "
            "question's id, `Q0`, the passage's id, its rank, its score and one word that names the run.",
            "Give at most ten passages for a question, with scores that fall, written as plain decimals. "
            "To say that a question has no answer, give it one line with the passage `-1`.",
        ),
    )
