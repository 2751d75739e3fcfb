"""Helpers that the retrievers' tests share."""

from qrcd_eval.quran.text import Reference
from tests.support import SAMPLE, baselines

PASSAGES = {pair.pq_id.partition("_")[0]: pair.passage for pair in SAMPLE}
NIGHT = "97:1-5"
GLOSS = {(97, 3): "العبادة فيها أفضل من دهور طويلة"}
"""Its words are in no passage."""
ENDING = "والسكينة تعم الآفاق حتى الصباح."
ESSAY = {(97, 5): "هذا كلام كثير ممتد. " * 25 + ENDING}
"""It makes two stretches."""


def verses_of(key):
    reference = Reference.parse(key)
    return [(reference.sura, verse) for verse in reference.verses]


def retrieve(tmp_path, system, split, *options):
    out = tmp_path / "team_run1.tsv"
    done = baselines("retrieve", system, "--split", split, "-o", out, *options)
    assert done.code == 0, done.err
    return out


def rankings(run):
    """Each question's passages with their scores."""
    found = {}
    for question, _, passage, _, score, _ in (line.split("\t") for line in run.read_text().splitlines()):
        found.setdefault(question, {})[passage] = float(score)
    return found
