import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qrcd_eval import QrcdError, RunError, explain, fix, fuse, score, validate
from qrcd_eval.arabic.segmenters import clean
from qrcd_eval.tasks.reading.runs import falling
from tests.support import EXAMPLE, QADR, SAMPLE, cli, gold_run, ranked, spaced, spans, write

KEYS = st.sampled_from(
    [
        QADR,
        "answer",
        "rank",
        "score",
        "strt_token_indx",
        "end_token_indx",
        "text",
        "pq_id",
        "answers",
        "passage",
        "",
    ]
)
TEXTS = st.sampled_from(["ليلة القدر", "من", "", "\ud800", QADR, "1"]) | st.text(max_size=6)
SCALARS = st.none() | st.booleans() | st.integers(-2, 40) | st.integers() | st.floats() | TEXTS
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v, max_size=4), max_leaves=10
)
ENTRIES = st.fixed_dictionaries(
    {"answer": TEXTS}, optional=dict.fromkeys(["rank", "score", "strt_token_indx", "end_token_indx"], SCALARS)
)
ALMOST_RUNS = st.fixed_dictionaries({QADR: st.lists(ENTRIES, max_size=3)})


def slices(text):
    return st.tuples(st.integers(0, len(text)), st.integers(0, 50)).map(lambda at: text[at[0] : sum(at)])


def token_spans(passage):
    last = len(passage.split()) - 1
    pairs = st.tuples(st.integers(0, last), st.integers(0, 12)).map(lambda at: (at[0], min(sum(at), last)))
    return st.lists(pairs, max_size=13).map(lambda indices: spans(passage, *indices))


IDS = [QADR, "18:45-46_9012", "21:48-50_9011"]
RUNS_2022 = st.fixed_dictionaries(
    {i: st.lists(slices(SAMPLE.pairs[i].passage) | TEXTS, max_size=7).map(lambda t: ranked(*t)) for i in IDS}
)
RUNS_2023 = st.fixed_dictionaries({i: token_spans(spaced(i)) for i in IDS})
RUNS = st.tuples(st.just(False), RUNS_2022) | st.tuples(st.just(True), RUNS_2023)


@given(RUNS)
def test_scores_lie_between_0_and_1_and_the_losses_make_up_the_rest(gold_2023, case):
    result = score(case[1], gold_2023 if case[0] else SAMPLE)
    assert all(0 <= value <= 1 for scores in result.per_pair.values() for value in scores.values())
    for view in explain(result).pairs:
        assert sum(view.losses.values()) == pytest.approx(1 - next(iter(view.scores.values())))
        assert min(view.losses.values(), default=0) > -1e-12
        assert "".join(stretch.text for stretch in view.stretches()) == view.pair.passage


def test_the_gold_answers_score_1(gold_2023):
    assert score(gold_run(SAMPLE)).totals == {"pRR": 1, "exact_match": 1, "f1": 1}
    run = {
        p.pq_id: spans(p.passage, *(p.tokens.holding(*a.characters) for a in p.answers)) for p in gold_2023
    }
    assert score(run, gold_2023)["pAP"] == 1


@given(slices(SAMPLE.pairs[QADR].passage))
@settings(max_examples=400)
def test_the_shortcut_for_whole_tokens_agrees_with_the_definition(text):
    pair = SAMPLE.pairs[QADR]
    assert pair.holds(text) == (text != "" and clean(text) in clean(pair.passage))


@given(VALUES | ALMOST_RUNS, st.booleans())
@settings(max_examples=40)
def test_no_json_value_makes_a_command_crash(tmp_path, gold_2023, value, in_2023):
    run, out = write(tmp_path / "run.json", json.dumps(value)), tmp_path / "out.json"
    gold = ["--gold", gold_2023.path] if in_2023 else []
    for call in (
        ["score"],
        ["validate"],
        ["explain"],
        ["compare", run],
        ["fix", "-o", out],
        ["fuse", "-o", out],
    ):
        done = cli(*call, run, *gold)
        assert done.code == 0 or (done.code == 1 and "error" in done.out + done.err)
    assert cli("score", EXAMPLE, "--gold", run).code == cli("data", "check", run).code == 1


@given(ALMOST_RUNS | RUNS_2022 | RUNS_2023, st.booleans(), st.booleans())
@settings(max_examples=300)
def test_what_fix_writes_is_valid_and_fixing_twice_changes_nothing(gold_2023, run, in_2023, boldly):
    split = gold_2023 if in_2023 else SAMPLE
    options = dict.fromkeys(["snap", "drop_wasted", "drop_outside", "reindex"], boldly) | {"order": "list"}
    try:
        once = fix(run, split, **options)
    except RunError:  # only for a run that `score` refuses too
        assert any(finding.blocks_scoring for finding in validate(run, split).findings)
        return
    except QrcdError as error:  # only for a run of which nothing can score
        texts = [(split.pairs[pq_id], entry["answer"]) for pq_id in run for entry in run[pq_id]]
        assert "no answer would be left" in str(error)
        assert not any(pair.holds(text) and split.segmenter.terms(text) for pair, text in texts)
        return
    assert once.run and once.run.keys() <= run.keys()
    assert {finding.code for finding in validate(once.run, split).errors} <= {"mostly-not-in-passage"}
    twice = fix(once.run, split, **options)
    assert (twice.changes, json.dumps(twice.run)) == ((), json.dumps(once.run))


@given(RUNS)
def test_a_plain_fix_changes_no_score(gold_2023, case):
    split, run = (
        gold_2023 if case[0] else SAMPLE,
        case[1] | {"17:1-1_9002": spans(spaced("17:1-1_9002"), (0, 1))},
    )
    assert score(fix(run, split).run, split).per_pair == score(run, split).per_pair


@given(
    st.lists(RUNS_2023, min_size=1, max_size=3),
    st.sampled_from(["mean", "present", "expected"]),
    st.booleans(),
)
def test_fused_runs_draw_no_finding_of_their_own(gold_2023, runs, method, in_2023):
    split, anchor = gold_2023 if in_2023 else SAMPLE, {"17:1-1_9002": spans(spaced("17:1-1_9002"), (0, 1))}
    fused = fuse([run | anchor for run in runs], method, split).run
    assert {finding.code for finding in validate(fused, split).findings} <= {"missing-pair"}


@given(st.lists(st.sampled_from([0.0, 1.0, -1.7976931348623157e308]) | st.floats(0, 1), max_size=6))
def test_falling_scores_fall_strictly_and_stay_probabilities(scores):
    scores.sort(reverse=True)
    parted = falling(scores)
    assert parted == sorted(set(parted), reverse=True) == pytest.approx(scores)
    assert min(scores, default=0) < 0 or all(0 <= value <= 1 for value in parted)
