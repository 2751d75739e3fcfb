"""Scoring a pilot on the pairs that it answers."""

import pytest

from qrcd_eval import QrcdError, compare, explain, score
from tests.support import EXAMPLE, QADR, cli, example, write

IDS = list(example())


def part(ids):
    return {pq_id: example()[pq_id] for pq_id in ids}


def expected(ids):
    return pytest.approx(sum(score(EXAMPLE).per_pair[pq_id]["pRR"] for pq_id in ids) / len(ids))


def test_the_mean_and_the_signature_are_those_of_the_answered_pairs(tmp_path):
    done = cli("score", write(tmp_path / "pilot.json", part(IDS[:3])), "--only-answered", "--format", "json")
    (record,) = done.json
    assert (record["pairs"], record["missing"], record["pRR"]) == (3, 0, expected(IDS[:3]))
    assert record["signature"].startswith(f"{score(EXAMPLE).signature}|only-answered:3-")
    assert "missing-pair" not in done.err


def test_equal_signatures_still_mean_the_same_pairs():
    first, reordered, other, whole = (
        score(part(ids), only_answered=True).signature for ids in (IDS[:3], IDS[2::-1], IDS[1:4], IDS)
    )
    assert first == reordered != other
    assert whole == score(EXAMPLE).signature


def test_compare_takes_the_pairs_that_all_runs_answer(tmp_path):
    runs = [write(tmp_path / f"{at}.json", part(ids)) for at, ids in enumerate((IDS[:5], IDS[2:]))]
    first, second, gap = cli("compare", *runs, "--only-answered", "--format", "json").json
    assert first["pRR"] == second["pRR"] == expected(IDS[2:5])
    assert (gap["difference"], gap["ties"], gap["significant"]) == (0, 3, False)
    with pytest.raises(QrcdError, match="nothing is left to score"):
        compare([part(IDS[:2]), part(IDS[2:])], only_answered=True)


def test_explain_books_no_loss_to_missing_pairs(tmp_path):
    pilot = write(tmp_path / "pilot.json", part(IDS[:3]))
    (record,) = cli("explain", pilot, "--only-answered", "--format", "json").json
    assert (record["losses"]["missing"], 1 - sum(record["losses"].values())) == (0, expected(IDS[:3]))
    assert explain(pilot, only_answered=True).losses == record["losses"]
    assert "not answered by the run" in cli("explain", pilot, IDS[5], "--only-answered").err


def test_saying_no_answer_is_answering(gold_2023):
    unanswerable = next(pair.pq_id for pair in gold_2023 if not pair.answers)
    assert score({unanswerable: [], QADR: []}, gold_2023, only_answered=True)["pAP"] == 0.5
    assert explain({unanswerable: []}, gold_2023, only_answered=True).result["pAP"] == 1


@pytest.mark.parametrize("command", [["score"], ["compare", EXAMPLE], ["explain"]])
@pytest.mark.parametrize(("answered", "pointed"), [(5, 1), (6, 0)])
def test_the_option_is_pointed_to_when_most_pairs_are_missing(tmp_path, command, answered, pointed):
    done = cli(*command, write(tmp_path / "pilot.json", part(IDS[:answered])))
    assert done.err.count("--only-answered") == pointed
