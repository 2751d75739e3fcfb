import pytest

from baselines.pipeline import quotation, spaced
from tests.baselines.retriever.support import GLOSS, PASSAGES
from tests.support import baselines, spans

NIGHT = PASSAGES["97:1-5"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"answer": "ألف شهر."}, ("97:3", "ليلة القدر خير من ", "ألف شهر", ".")),
        ({"answer": "ما"}, ("97:2", "وما أدراك ", "ما", " ليلة القدر.")),
        ({"answer": "القدر. وما"}, ("97:1-2", "إنا أنزلناه في ليلة ", "القدر. وما", " أدراك ما ليلة القدر.")),
        (spans(spaced(NIGHT), (11, 13))[0], ("97:3", "", "ليلة القدر", " خير من ألف شهر.")),
    ],
)
def test_an_answer_is_quoted_inside_its_verses(answer, expected):
    assert quotation("97:1-5", NIGHT, answer) == expected


@pytest.mark.parametrize("edition", ["2022", "2023"])
def test_ask_retrieves_reads_and_quotes(signals, tiny, gold_2023, tmp_path, edition):
    data = {"2022": "sample", "2023": gold_2023.path}[edition]
    options = (
        "--model",
        tiny["bert"],
        "--train",
        data,
        "--dev",
        data,
        "--epochs",
        0,
        "--out",
        tmp_path / "out",
    )
    assert baselines("train", *options).code == 0
    done = baselines("ask", tmp_path / "out", "-q", "ما هي ليلة القدر؟", "--passages", 1)
    heading, verses = done.out.splitlines()
    first, _, last = heading.split()[1].removeprefix("97:").partition("-")
    expected = ". ".join(NIGHT.removesuffix(".").split(". ")[int(first) - 1 : int(last or first)]) + "."
    assert (verses.strip().replace("[", "").replace("]", ""), verses.count("[")) == (expected, 1)
    assert "no religious ruling" in done.err
    assert "found no passage" in baselines("ask", tmp_path / "out", "-q", "What is a computer?").out


def test_ask_needs_no_reader_and_shows_no_commentary(signals):
    done = baselines("ask", "-q", GLOSS[97, 3], "--passages", 1)
    assert (done.code, done.out.split()) == (0, ["1", "97:1-5", *NIGHT.split()])
    assert "no religious ruling" in done.err


def test_a_doubtful_question_gets_marked_guesses(signals):
    lines = baselines("ask", "-q", "شرح", "--passages", 2).out.splitlines()
    assert (lines[0].startswith("Doubtful: no passage stands out"), len(lines)) == (True, 5)


def test_a_given_passage_needs_a_reader():
    done = baselines("ask", "-q", "ما هي؟", "-p", NIGHT)
    assert (done.code, "DIR" in done.err) == (2, True)
