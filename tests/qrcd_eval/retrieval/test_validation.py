import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrcd_eval import QrcdError, RunError, fix, load_gold, score, validate
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.explaining import guide
from qrcd_eval.tasks.retrieval.runs import RULES
from tests.qrcd_eval.retrieval.conftest import MAP, QRELS, ROWS, A, B, C, D, lines
from tests.support import ROOT, cli, write

CLEAN = lines()


def codes(run, gold):
    return {finding.code for finding in validate(run, gold).findings}


def mended(run, gold, **options):
    out = run.with_name("team_fixed.tsv")
    fix(run, gold, **options).write(out)
    return out


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\t", " "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        lines(ROWS[::-1]),
    ],
)
def test_what_the_organisers_take_is_clean(gold, saved, content):
    assert codes(saved(content), gold) == set()
    assert score(saved(content), gold)["MAP"] == MAP


SCORED = [
    ("blank-line", CLEAN + "\n"),
    ("blank-line", "\t\t\t\t\t\n" + CLEAN),
    ("header", "qid\tQ0\tdocno\trank\tscore\ttag\n" + CLEAN),
    ("header", "0\t1\t2\t3\t4\t5\n" + CLEAN),
    ("separators", CLEAN.replace("\t", " ", 1)),
    ("separators", CLEAN.replace("\n", "\t\n")),
    ("separators", CLEAN.replace("tag", '"tag"').replace(A, f'"{A}"')),
    ("bad-tag", CLEAN.replace("\ttag", "")),
    ("bad-tag", CLEAN.replace("tag", "my run")),
    ("not-q0", CLEAN.replace("Q0", "0")),
    ("bad-rank", lines(layout="{0}\tQ0\t{1}\t{2}.0\t{3}\ttag\n")),
    ("score-notation", CLEAN.replace("0.7", "1e-05")),
    ("score-notation", CLEAN.replace("0.7", "-inf")),
    ("repeated-passage", CLEAN + lines(ROWS[:1])),
    ("rank-order", CLEAN.replace("\t3\t", "\t0\t")),
    ("tied-score", CLEAN.replace("0.8", "0.70000001")),
    ("not-plain-utf8", CLEAN.encode("utf-16")),
]
CONVERTED = [
    ("score before the rank", lines(layout="{0}\t{1}\t{3}\t{2}\ttag\n")),
    ("without Q0", lines(layout="{0} {1} {2} {3} tag\n")),
    ("score before the rank", lines(layout="{0}\tQ0\t{1}\t{3}\t{2}\ttag\n")),
    ("CSV", CLEAN.replace("\t", ",")),
    ("JSON", json.dumps({"1": {B: 1, A: 3, C: 2}, "2": {C: 1}, "3": {"-1": 1}})),
]


@pytest.mark.parametrize(("code", "content"), SCORED)
def test_a_clear_ranking_is_scored_named_and_mended(gold, saved, code, content):
    run = saved(content)
    assert codes(run, gold) == {code}
    assert score(run, gold)["MAP"] == MAP
    assert fix(run, gold).changes
    out = mended(run, gold)
    assert (codes(out, gold), score(out, gold)["MAP"], fix(out, gold).changes) == (set(), MAP, ())


@pytest.mark.parametrize(("shape", "content"), CONVERTED)
def test_another_shape_is_named_and_converted(gold, saved, shape, content):
    with pytest.raises(RunError, match=shape):
        score(saved(content))
    out = mended(saved(content), gold)
    assert (codes(out, gold), score(out, gold)["MAP"]) == (set(), MAP)


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("empty", "\n"),
        ("table of texts", "question\tpassage\nما هو؟\tإياك نعبد وإياك نستعين.\n"),
        ("swapped", QRELS),
        ("index=False", lines(layout="7\t{0}\tQ0\t{1}\t{2}\t{3}\ttag\n")),
        ("as decimals", lines(layout="{0}.0\tQ0\t{1}\t{2}\t{3}\ttag\n")),
        ("3 fields", CLEAN + f"2\t{D}\t0.1\n"),
        ("11 fields", CLEAN.replace("\n", "", 1)),
        ("cut off", CLEAN[:-6]),
        ("has a comma", CLEAN.replace("0.7", "0,7")),
        ("not a number", CLEAN.replace("0.7", "nan")),
        ("twice", f'{{"1": {{"{A}": 1, "{A}": 2}}}}'),
        ("valid JSON", f'{{"1": {{"{A}": 1'),
        ("limit", "\n" * 500_001),
    ],
    ids=lambda value: value[:14],
)
def test_what_cannot_be_read_is_refused_with_its_cause(gold, saved, cause, content):
    for command in score, fix:
        with pytest.raises(RunError, match=cause):
            command(saved(content), gold)


def test_a_passage_at_two_ranks_is_refused_and_fix_keeps_the_better(gold, saved):
    run = saved(CLEAN + lines([("1", A, 4, "0.1")]))
    with pytest.raises(RunError, match="different ranks"):
        score(run, gold)
    assert score(mended(run, gold), gold)["MAP"] == MAP


def test_a_long_list_is_cut(gold, saved):
    run = saved(CLEAN + lines([("2", f"2:{n**2}", n + 1, f"0.{40 - n}") for n in range(1, 11)]))
    assert codes(run, gold) == {"too-many-answers", "unknown-passage"}
    assert len(fix(run, gold).run["2"]) == 10
    assert "(its verses are in 2:1-2)" in str(validate(run, gold).warnings[0])


def test_only_drop_wasted_removes_what_wastes_a_rank(gold, saved):
    run = saved(lines([("2", "-1", 1, "3"), ("2", "2:999", 2, "2"), ("2", C, 3, "1")]))
    assert codes(run, gold) == {"mixed-abstention", "unknown-passage", "missing-pair"}
    assert list(fix(run, gold).run["2"]) == ["-1", "2:999", C]
    assert fix(run, gold, drop_wasted=True).run == {"2": {C: 1}}


def test_a_tie_is_named_where_it_changes_the_score_or_may(gold, saved):
    run = saved(lines([("1", A, 1, "1"), ("1", B, 2, "1"), *ROWS[3:]]))
    assert codes(run, gold) == set()
    assert codes(run, load_gold(saved("1\t\n2\t\n3\t\n", "input.tsv"))) == {"tied-score"}


def test_the_order_is_the_users_to_choose(gold, saved):
    run = saved(lines([("1", A, 3, "2"), ("1", B, 2, "3"), ("1", C, 1, "1")]))
    orders = {order: list(fix(run, gold, order=order).run["1"]) for order in (None, "list", "rank")}
    assert orders == {None: [B, A, C], "list": [A, B, C], "rank": [C, B, A]}
    assert score(mended(saved(CLEAN.replace("0.7", "0,7")), gold, order="rank"), gold)["MAP"] == MAP
    with pytest.raises(QrcdError, match="missing or tied"):
        fix(saved(CLEAN.replace("\t3\t", "\t1\t")), gold, order="rank")
    with pytest.raises(QrcdError, match="does not apply"):
        fix(run, gold, snap=True)


@given(
    st.lists(st.floats(allow_nan=False) | st.sampled_from([0, 1, 1.00000001, 1e-7]), min_size=1, max_size=12)
)
def test_fix_keeps_the_ranking_in_lines_that_the_organisers_take(tmp_path_factory, values):
    folder = tmp_path_factory.getbasetemp()
    gold = load_gold(write(folder / "fix.gold", "1 0 p0 1\n"))
    run = write(folder / "team_any.tsv", lines([("1", f"p{n}", 1, value) for n, value in enumerate(values)]))
    out = mended(run, gold)
    assert re.fullmatch(r"(1\tQ0\tp\d+\t\d+\t-?\d+(\.\d+)?\ttag\n){1,10}", out.read_text())
    before, after = ([hit.passage for hit in score(path, gold).answers["1"]] for path in (run, out))
    assert (after, codes(out, gold), fix(out, gold).changes) == (before[:10], set(), ())


def test_a_zip_is_read_and_a_name_is_checked(gold, saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as archive:
        archive.writestr("run.tsv", CLEAN)
    assert codes(tmp_path / "upload.zip", gold) == {"file-name"}


def test_without_data_the_format_is_checked(no_data, saved):
    done = cli("validate", saved(guide(EDITION).example.replace("0.41", "4e-1")))
    assert (done.code, "score-notation" in done.out, "Only the format" in done.out) == (1, True, True)


def test_the_guides_example_lacks_only_the_other_questions(qrcd, saved):
    assert codes(saved(guide(EDITION).example), None) == {"missing-pair"}


def test_every_finding_is_documented():
    manual = (ROOT / "docs/scoring/retrieval.md").read_text("utf-8")
    assert [code for code in RULES if f"`{code}`" not in manual] == []
