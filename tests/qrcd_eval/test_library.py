"""The library's values and errors behave as Python's do."""

import copy
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import qrcd_eval
from qrcd_eval import QrcdError, RunError, load_gold, load_segmenter, load_split, score, validate
from tests.support import (
    EXAMPLE,
    QADR,
    SAMPLE,
    cli,
    example,
    gold_record,
    ranked,
    spans,
    write,
    write_gold,
)


def travelled(value):
    return pickle.loads(pickle.dumps(value))


def test_a_result_is_a_dict_of_its_totals():
    result = score(EXAMPLE)
    assert "pRR" in result and "pAP" not in result and result.get("pAP") is None
    assert dict(result) == {**result} == json.loads(json.dumps(result)) == result.totals
    assert list(result) == ["pRR", "exact_match", "f1"]
    assert score(EXAMPLE, SAMPLE) == score(example(), SAMPLE) == score(EXAMPLE, SAMPLE).totals


def test_a_copy_of_the_totals_can_be_changed_without_harm():
    result = score(EXAMPLE)
    metrics = type(result)(dict(result.items()))
    metrics["eval_pRR"] = metrics.pop("pRR")
    assert "eval_pRR" in repr(metrics) and metrics["eval_pRR"] == result["pRR"]


@pytest.mark.parametrize("duplicate", [travelled, copy.deepcopy])
def test_a_result_and_its_split_survive_copying(gold_2023, duplicate):
    run = {QADR: spans(gold_2023.pairs[QADR].passage, (3, 4))}
    for given, result in (EXAMPLE, score(EXAMPLE)), (run, score(run, gold_2023, only_answered=True)):
        twin = duplicate(result)
        assert (twin.to_dict(), dict(twin), twin.findings) == (
            result.to_dict(),
            dict(result),
            result.findings,
        )
        assert twin.split.edition is result.split.edition
        assert score(given, twin.split).totals == result.totals


def test_every_other_value_survives_pickling():
    for value in validate({QADR: ranked("")}), qrcd_eval.fix(EXAMPLE), qrcd_eval.fuse([EXAMPLE] * 2):
        assert travelled(value) == value
    explained, compared = qrcd_eval.explain(EXAMPLE), qrcd_eval.compare([EXAMPLE] * 2)
    assert travelled(explained).pairs == explained.pairs
    assert travelled(compared).differences == compared.differences


def test_scoring_in_another_process(tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(score, EXAMPLE, SAMPLE).result().to_dict() == score(EXAMPLE).to_dict()
        assert isinstance(pool.submit(score, {}, SAMPLE).exception(), RunError)
        assert "no such file" in str(pool.submit(load_gold, tmp_path / "absent").exception())


def test_errors_survive_pickling_with_their_advice(tmp_path, gold_2023, no_data):
    foreign = write_gold(tmp_path / "foreign.jsonl", gold_record("a_1", "هذا حاسوب", "حاسوب"))
    moved = write_gold(tmp_path / "moved.jsonl", gold_record("a_1", "ليلة القدر .", ("القدر", 0)))
    for mistake, advice in [
        (lambda: score({"a_1": ranked("حاسوب")}, load_gold(foreign)), "segmenter farasa"),
        (lambda: score({"a_1": ranked("حاسوب")}), "--split or --gold"),
        (lambda: score({QADR: "ليلة"}), "qrcd-eval fix RUN"),
        (lambda: score(EXAMPLE, gold_2023), "--edition 2022"),
        (lambda: qrcd_eval.fuse([{QADR: ranked("من")}]), "qrcd-eval validate"),
        (lambda: load_gold(moved), "data check"),
        (lambda: load_gold(tmp_path), "folder"),
        (lambda: load_split("2022/dev"), "save it under that name"),
        (lambda: load_segmenter("farasa"), "FARASA_JAR"),
    ]:
        with pytest.raises(QrcdError) as raised:
            mistake()
        message, twin = str(raised.value), travelled(raised.value)
        assert advice in message
        assert (type(twin), str(twin)) == (raised.type, message)


def test_the_shell_gets_flags_wherever_the_error_is_shown(tmp_path):
    text = json.dumps({QADR: ranked("ليلة", "القدر")[::-1]}, ensure_ascii=False)
    for content, flag in (text.encode("cp1256"), "--encoding NAME"), (text, "--order list|rank|score"):
        outcome = cli("fix", write(tmp_path / "run.json", content), "-o", tmp_path / "out.json")
        assert outcome.code == 1 and f"qrcd-eval fix RUN -o OUT {flag}" in outcome.err
    assert "--split or --gold" in cli("score", write(tmp_path / "run.json", {"a_1": ranked("ليلة")})).err


def test_a_notebook_sees_the_scores_and_the_names():
    assert repr(score(EXAMPLE)).startswith("Result(pRR=0.7046, exact_match=0.3333")
    assert {"compare", "fix", "align", "score"} <= set(dir(qrcd_eval))


def test_a_mended_or_fused_run_is_a_run(gold_2023):
    expected = score(EXAMPLE).totals
    assert score(qrcd_eval.fix(EXAMPLE)).totals == expected
    assert validate(qrcd_eval.fuse([qrcd_eval.fix(EXAMPLE)] * 2)).passes()
    assert qrcd_eval.compare([qrcd_eval.fix(EXAMPLE), EXAMPLE]).differences[0].difference == 0
    mended = qrcd_eval.fix({QADR: ranked("ليلة القدر")}, gold_2023)
    assert score(mended).signature == gold_2023.signature


def test_a_list_of_pairs_is_a_split(gold_2023):
    whole, fold = score(EXAMPLE), list(SAMPLE)[::3]
    part = score(EXAMPLE, fold)
    assert part.per_pair == {pair.pq_id: whole.per_pair[pair.pq_id] for pair in fold}
    assert part.signature not in (whole.signature, score(EXAMPLE, fold[1:]).signature)
    assert score(EXAMPLE, (pair for pair in fold)).totals == part.totals
    run = {QADR: spans(gold_2023.pairs[QADR].passage, (3, 4))}
    assert score(run, [gold_2023.pairs[QADR]]).totals == {"pAP": 1}


@pytest.mark.parametrize("choice", [[], [QADR], 2022, EXAMPLE])
def test_what_is_no_split_is_named(choice):
    with pytest.raises(QrcdError, match="is no split"):
        score(EXAMPLE, choice)
