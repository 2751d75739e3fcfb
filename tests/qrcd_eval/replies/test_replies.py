"""Replies as language models write them. These were written for the tests."""

import json
import tomllib
from functools import cache
from pathlib import Path

import pytest

from benchmarks.perfect_replies import perfect_replies
from qrcd_eval import align, fix, load_split, score, validate
from qrcd_eval.replies.offers import read_reply
from tests.support import CAVE, QADR, SAMPLE, cli, write

NIGHT, MONTHS, ANGELS = "ليلة القدر", "خير من ألف شهر", "تنزل الملائكة"
INVENTED, MISQUOTE = "شهر رمضان الذي أنزل فيه القرآن", "ليلة القدر أفضل من ألف شهر"
UNANSWERABLE = list(SAMPLE.pairs)[10]  # in gold_2023
CASES = Path(__file__).parent / "cases"
HABITS = tomllib.loads((CASES / "habits.toml").read_text("utf-8"))
loaded = cache(load_split)


def records(**replies):
    return [{"pq_id": pq_id, "response": reply} for pq_id, reply in replies.items()]


def lines(path, *listed):
    return write(path, "".join(f"{json.dumps(record)}\n" for record in listed))


def read(reply, pq_id=QADR):
    """The reply's answers, or why it has none."""
    other = next(pair for pair in SAMPLE if pair.pq_id != pq_id)  # so that the run is never empty
    repair = fix(records(**{pq_id: reply, other.pq_id: other.answers[0].text}), SAMPLE)
    if pq_id in repair.run:
        return [entry["answer"] for entry in repair.run[pq_id]]
    return next(key for key in ("abstained", "without_quote", "failed") if getattr(repair.quotes, key))


@pytest.mark.parametrize(("pq_id", "habit"), [(pq_id, habit) for pq_id in HABITS for habit in HABITS[pq_id]])
def test_the_habits_of_chat_models(pq_id, habit):
    assert read(HABITS[pq_id][habit]["reply"], pq_id) == HABITS[pq_id][habit]["want"]


@pytest.mark.parametrize(
    "case",
    [
        json.loads(line)
        for name in ("misread", "offered", "written")
        for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines()
    ],
    ids=lambda case: case["case"],
)
def test_what_a_reply_offers(qrcd, case):
    """In `want`, null is an answer that is no quote and keeps its rank. A null `want` is left out."""
    split = loaded(case["split"])
    other = next(key for key in split.items if key != case["pq_id"])
    repair = fix(records(**{case["pq_id"]: case["response"], other: "«الله»"}), split)
    answers = repair.run.get(case["pq_id"])
    got = answers and [entry["answer"] if entry.get("passage", True) else None for entry in answers]
    assert without_prefixes(got) == without_prefixes(case["want"])


def without_prefixes(texts):
    """A 2023 answer is made of whole tokens."""
    return texts and [text and text.lstrip("ول") for text in texts]


@pytest.mark.parametrize(
    "reply",
    [
        f"1. {NIGHT}\n2. {MONTHS}",
        f"١) {NIGHT}\r\n٢- {MONTHS}",
        f"- **{NIGHT}**\n\n* `{MONTHS}`",
        f"إليك الإجابات من النص:\n• «{NIGHT}» [القدر: 1]\n• “{MONTHS}” (الآية 3)\nأرجو أن يكون هذا مفيدا.",
        f'```json\n["{NIGHT}", "{MONTHS}"]\n```',
        f'Sure:\n```\n{{"reasoning": "{ANGELS}", "answers": '
        f'[{{"text": "{NIGHT}", "rank": 1}}, {{"text": "{MONTHS}"}}]}}\n```',
        json.dumps({"الإجابات": [NIGHT, MONTHS]}),
        f"['{NIGHT}', '{MONTHS}']",
        f'["{NIGHT}", "{MONTHS}",]',
        [NIGHT, MONTHS],
        f"الإجابة الأولى: {NIGHT}\nالإجابة الثانية: {MONTHS}",
        f"**الإجابة 1:** {NIGHT}\n**الشرح:** لأن «{ANGELS}» فيها\n**الإجابة 2:** {MONTHS}",
        f"<think>\nربما «{ANGELS}»؟ لا توجد إجابة.\n</think>\n{NIGHT}\n{MONTHS}",
        f"Maybe {ANGELS}.</think><answer>{NIGHT}</answer><answer>{MONTHS}</answer>",
        f"التحليل:\n1. «{ANGELS}» ليست المقصودة.\n\n### الإجابة النهائية\n{NIGHT}\n{MONTHS}",
        f"قال تعالى: ﴿{NIGHT}﴾ ثم وصفها بأنها {{{MONTHS}}}.",
        f'The passage says "{NIGHT}" (the Night of Decree) and "{MONTHS}".',
        f"1. {NIGHT} - وهي الليلة التي نزل فيها\n2. {MONTHS} (better than a thousand months)",
        f'1. "{NIGHT}": كلمة "القدر" تعني الشرف\n2. "{MONTHS}"\nلا توجد إجابة أخرى في النص.',
        f'الإجابة على السؤال "في أي ليلة أنزل القرآن؟" هي:\n"{NIGHT}"، "{MONTHS}"',
        f"السؤال: في أي ليلة أنزل القرآن؟\nالجواب:\n> {NIGHT}\n> {MONTHS}",
        f"لا توجد إجابة صريحة، لكن أقرب نص هو «{NIGHT}» و«{MONTHS}».",
        f"1. لَيْلَةِ ٱلْقَدْرِ\n2. خَيْرٌ ... شَهْرٍ\n3. {NIGHT}",
        f'1. **"{NIGHT}"**\n   - هذا المقطع يحدد وقت النزول.\n2. **"{MONTHS}"**',
        f"وفقا لسورة «القدر» نزل القرآن في **{NIGHT}** وهي **{MONTHS}** كما ورد.",
        f"| # | النص |\n|---|---|\n| 1 | {NIGHT} |\n| 2 | {MONTHS} |",
    ],
)
def test_forms_of_a_reply(reply):
    assert read(reply) == [NIGHT, MONTHS]


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        (f"﴿{MONTHS} ۝٣\n{ANGELS}﴾", [f"{MONTHS}. {ANGELS}"]),
        (f"{MONTHS} ﴿٣﴾ {ANGELS}", [f"{MONTHS}. {ANGELS}"]),
        (f'"{MONTHS}.\n{ANGELS}"', [f"{MONTHS}. {ANGELS}"]),
        (f"{ANGELS}، {NIGHT}", [ANGELS, NIGHT]),
        (f"الإجابة هي {NIGHT}.", [NIGHT]),
        (f"بناء على النص، الإجابة الصحيحة هي {MONTHS}", [MONTHS]),
        (f"The answer is {NIGHT}.", [NIGHT]),
        (
            f"The passage is:\n\n{SAMPLE.pairs[QADR].passage}\n\nThe answer to the question is: {NIGHT}.",
            [NIGHT],
        ),
        (f"الآية التي تجيب هي: {MONTHS}", [MONTHS]),
        (f"نعم، الإجابة موجودة في النص: «{MONTHS}»", [MONTHS]),
        (f"1. {INVENTED}\n2. {NIGHT}", [INVENTED, NIGHT]),
        (INVENTED, [INVENTED]),
        (f"الإجابة: {MISQUOTE}", [MISQUOTE]),
        (f"«{NIGHT} خير (وأفضل) من ألف شهر»", [f"{NIGHT} خير (وأفضل) من ألف شهر"]),
    ],
)
def test_what_is_taken_for_a_quote(reply, answers):
    assert read(reply) == answers


@pytest.mark.parametrize(
    "reply",
    [
        "لا توجد إجابة",
        "لَا يُوجَدُ جَوَابٌ.",
        '"لا إجابة"',
        "الإجابة: لا يوجد",
        "عذرا، لم أجد إجابة لهذا السؤال.",
        "الإجابة غير موجودة في النص المعطى",
        "لا يحتوي النص على ما يجيب عن السؤال",
        f"النص لا يذكر ذلك. إنه يتحدث عن {NIGHT}.",
        f"لا توجد إجابة.\nالنص يتحدث عن «{NIGHT}».",
        f"النص يتحدث عن {NIGHT} ولا يجيب عن السؤال.",
        f"لا توجد إجابة.\n\nيتحدث النص عن:\n- {NIGHT}\n- {ANGELS}",
        "No Answer Found",
        "1. No answer.",
        "NO_ANSWER",
        "None",
        "N/A",
        "The passage doesn't contain the answer.",
        "I cannot find an answer in this text.",
        "[]",
        '```json\n{"answers": []}\n```',
        '{"answer": null}',
        '{"answer": "لا توجد إجابة"}',
        f"<think>«{NIGHT}»؟</think>no answer",
    ],
)
def test_abstentions(reply):
    assert read(reply) == "abstained"


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("The Night of Decree.", "without_quote"),
        ("I'm sorry, I can't answer religious questions.", "without_quote"),
        (f"<think>لا توجد إجابة، أو «{NIGHT}»", "without_quote"),
        ('{"error": "overloaded"}', "without_quote"),
        ("[" * 48_000, "without_quote"),
        ("a'" * 24_000, "without_quote"),
        (" \n", "failed"),
        (None, "failed"),
        pytest.param(f"{NIGHT} " * 5000, "failed", id="too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_no_abstention(reply, why):
    assert read(reply) == why


def test_2023_gets_indices_and_only_a_stated_abstention(gold_2023):
    run = fix(
        records(**{QADR: f"1. {INVENTED}\n2. أَلْفِ شَهْرٍ", CAVE: "no answer", UNANSWERABLE: INVENTED}), gold_2023
    ).run
    assert [(e["answer"], e["rank"], e["strt_token_indx"], e["end_token_indx"]) for e in run[QADR]] == [
        ("ألف شهر", 1, 16, 17)
    ]
    assert run[CAVE] == [] and UNANSWERABLE not in run
    assert validate(run, gold_2023).passes()


@pytest.mark.parametrize("as_replies", [False, True])
def test_pure_invention_earns_nothing(qrcd, tmp_path, as_replies):
    invented = dict.fromkeys(load_split("2023/dev").pairs, "حاسوب محمول سريع")
    given = write(tmp_path / "in.json", records(**invented) if as_replies else invented)
    assert cli("fix", given, "-o", tmp_path / "out.json", "--drop-outside").code == 0
    result = score(tmp_path / "out.json")
    assert (result.split.name, result["pAP"]) == ("2023/dev", 0)


def test_a_misquote_moves_only_on_request(gold_2023):
    given = records(**{QADR: MISQUOTE, CAVE: "سنين"})
    assert fix(given, SAMPLE, snap=True).run[QADR][0]["answer"] == MISQUOTE
    assert QADR not in fix(given, gold_2023).run
    for split in (SAMPLE, gold_2023):
        repair = fix(given, split, nearest=True)
        assert repair.run[QADR][0]["answer"] == f"{NIGHT} {MONTHS}" and repair.quotes.misquoted == 1
        assert any('"أفضل" for "خير"' in change.what for change in repair.changes)


def test_the_counts_and_the_last_line(tmp_path):
    reply = f"1. {NIGHT}\n2. شَهْرٍ\n3. {MISQUOTE}\n4. {INVENTED}"
    cut = {"pq_id": UNANSWERABLE, "response": "no answer", "finish_reason": "length"}
    given = lines(tmp_path / "in.jsonl", *records(**{QADR: reply, CAVE: "no answer"}), cut)
    call = ("fix", given, "-o", tmp_path / "out.json", "--split", "sample")
    done = cli(*call)
    assert done.code == 0 and done.err.splitlines()[-2:] == [
        "4 distinct quotes: 2 right, 1 right but not in the passage, 1 misquoted. Misquote rate: 25.0%. "
        "Replies: 1 abstained, 1 failed or cut off.",
        f"Errors remain in {tmp_path / 'out.json'}: 2 answers not in the passage; "
        "1 request without a complete reply.",
    ]
    done = cli(*call, "--strict", "--format", "json")
    assert done.code == 1 and done.json[0]["quotes"] == {
        **{"total": 4, "exact": 1, "respelt": 1, "misquoted": 1, "not_in_passage": 1},
        **{"abstained": 1, "without_quote": 0, "failed": 1, "misquote_rate": 0.25},
        **{"not_in_quran": 0, "cited": 0, "dropped": 0, "inside": 0, "outside": 0, "inside_shown": None},
    }


def test_strict_passes_once_nothing_remains(tmp_path, gold_2023):
    given = lines(tmp_path / "in.jsonl", *records(**{QADR: f"1. {NIGHT}\n2. {INVENTED}"}))
    call = ("fix", given, "-o", tmp_path / "out.json", "--gold", gold_2023.path, "--strict")
    assert cli(*call).code == 1
    done = cli(*call, "--drop-outside")
    assert done.code == 0 and done.err.splitlines()[-1].endswith("Misquote rate: 0.0%.")


def test_the_first_usable_reply_counts():
    failed, good, late = (
        {"pq_id": QADR, **r} for r in ({"error": "timeout"}, {"response": NIGHT}, {"response": MONTHS})
    )
    repair = fix([failed, good, late], SAMPLE)
    assert [entry["answer"] for entry in repair.run[QADR]] == [NIGHT]
    assert [change.what for change in repair.changes[1:]] == ["has another reply, which is ignored"]


def test_gold_beside_the_reply_is_never_read(tmp_path):
    rows = [json.loads(line) | {"response": INVENTED} for line in SAMPLE.path.read_text("utf-8").splitlines()]
    given = lines(tmp_path / "in.jsonl", *rows)
    assert "a language model's replies" in validate(given).errors[0].message
    assert score(fix(given).run)["pRR"] == 0


@pytest.mark.parametrize("form", ["{}", "1. «{}»", '{{"answers": ["{}"]}}', "**الإجابة:** {}"])
def test_every_gold_answer_is_read_as_itself(qrcd, form):
    """Many have words such as لا, بل or جواب, which mean something else in a model's own prose."""
    pairs = [pair for name in ("2023/train", "2023/dev") for pair in load_split(name)]
    lost = [
        gold.text
        for pair in pairs
        for gold in pair.answers
        for offers in [read_reply(form.format(gold.text), pair.question, pair.passage).offers]
        if [offer.found.text for offer in offers] != [align(pair, gold.text).text]
    ]
    assert lost == []


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    ("name", "best"),
    [("2022/dev", 1), ("2023/dev", 0.9759), ("2023-whole/dev", 0.9921), ("2023-retrieval/dev", 0.9128)],
)
def test_perfect_replies_lose_only_what_the_format_cannot_say(qrcd, name, best, as_json):
    repair = fix(perfect_replies(loaded(name), as_json), loaded(name))
    assert score(repair, loaded(name))[loaded(name).edition.main_metric] == pytest.approx(best, abs=5e-5)
    assert repair.quotes.misquote_rate == 0


def test_a_reference_chooses_among_a_passages_occurrences(qrcd):
    runs = (fix(records(**{"28:76-81_114": reply}), "2023/dev") for reply in ("«قارون»", "«قارون» (28:79)"))
    assert [score(run, "2023/dev").per_item["28:76-81_114"]["pAP"] for run in runs] == [0, 1]


@pytest.mark.parametrize(
    ("reply", "rate"),
    [
        (f"﴿{MONTHS}﴾ ﴿النظافة من الإيمان والوقت كالسيف﴾", 0.5),
        (f"1. «{MISQUOTE}»\n2. «{NIGHT}»\n3. «{NIGHT}»\n4. «لَيْلَةِ الْقَدْرِ»", 0.5),
        (json.dumps({"answers": ["ليلة عظيمة الشأن", "شهر", INVENTED, NIGHT]}), 0.25),
        (f"لا توجد إجابة.\nوأقرب ما ورد: ﴿{MISQUOTE}﴾", 1),
        (f"«{NIGHT}»\n«ومكث نوح في قومه دهرا طويلا»", 0.5),
        (f"«{NIGHT}» (97:1)، «ومكث نوح في قومه دهرا طويلا»", 0.5),
        (f"«{NIGHT}»\n«ألف شهر»", 0),
        ("«ومكث نوح في قومه دهرا طويلا»\n«ودعا نوح قومه تسعمائة سنة فما آمنوا»", 1),
        (MISQUOTE, 1),
        ("ليلة القدر خير ألف شهر.", 1),
        (f"{NIGHT}\n{MISQUOTE}", 0.5),
    ],
)
def test_fix_and_quotes_give_one_misquote_rate(qrcd, tmp_path, gold_2023, reply, rate):
    given = lines(tmp_path / "in.jsonl", *records(**{QADR: reply}))
    assert cli("quotes", given, "--format", "json").json[0]["misquote_rate"] == rate
    assert fix(given, gold_2023).quotes.misquote_rate == rate
    assert fix(records(**{"126": reply}), "2023-whole/dev").quotes.misquote_rate == rate


@pytest.mark.parametrize("form", ["{}.", "{}", "الإجابة: {}", "1. {}"])
@pytest.mark.parametrize(
    ("pq_id", "sentence", "answer"),
    [
        ("28:33-35_9009", "اسم أخي موسى هو هارون", "هارون"),
        ("17:1-1_9002", "كان الإسراء إلى المسجد الأقصى", "إلى المسجد الأقصى"),
        ("105:1-5_9004", "أرسل الله عليهم طيرا أبابيل", "عليهم طيرا أبابيل"),
        (QADR, f"أنزل القرآن في {NIGHT}", f"في {NIGHT}"),
        (CAVE, "لبثوا في كهفهم ثلاثمائة وتسع سنين", "لبثوا في كهفهم ثلاث مائة"),
        ("11:96-99_9010", "أرسل موسى إلى فرعون وملئه", "إلى فرعون وملئه"),
    ],
)
def test_a_sentence_in_the_models_own_words_is_no_misquote(pq_id, sentence, answer, form):
    repair = fix(records(**{pq_id: form.format(sentence)}), SAMPLE)
    assert [entry["answer"] for entry in repair.run[pq_id]] == [answer] and not repair.quotes.misquote_rate


def test_an_answer_to_the_whole_task_is_made_of_whole_tokens(qrcd):
    split = loaded("2023-whole/dev")
    run = fix(records(**{"126": "«الصافات صفا»"}), split).run
    assert run["126"][0]["answer"] == "والصافات صفا"
    assert "text-differs" not in [finding.code for finding in validate(run, split).findings]


def test_the_readings_say_what_was_taken_and_what_was_not_read_is_listed(tmp_path):
    unread = dict.fromkeys(list(SAMPLE.items)[3:], "It depends on the context.")
    given = lines(tmp_path / "in.jsonl", *records(**{QADR: f"الإجابة: {NIGHT}", CAVE: "[]"}, **unread))
    done = cli("fix", given, "-o", tmp_path / "out.json", "--readings", tmp_path / "read.jsonl")
    assert f"9 responses in which the rules find no answer ({', '.join(unread)})" in done.err
    first, second, *others = map(json.loads, (tmp_path / "read.jsonl").read_bytes().splitlines())
    assert first["answers"] == [
        {"offered": NIGHT, "why": "under an answer label", "how": "exact", "text": NIGHT, "reference": None}
    ]
    assert second["outcome"] == "abstained" and {read["outcome"] for read in others} == {"without_quote"}
    assert cli("fix", given, "-o", tmp_path / "out.json", "--readings", given).code == 1


def test_the_passages_shown_choose_a_place_and_give_the_share_inside(qrcd, tmp_path):
    found = write(tmp_path / "found.tsv", "114\tQ0\t29:38-40\t1\t2\tx\n114\tQ0\t37:62-74\t2\t1\tx\n")
    given = records(**{"114": "1. «وفرعون»\n2. «شجرة الزقوم»\n3. «قارون الطاغية»\n4. «طعام الأثيم»"})
    repair = fix(given, "2023-whole/dev", retrieved=found)
    assert repair.quotes.inside_shown == 0.5 and repair.run["114"][0]["passage"] == "29:39-39"
    assert fix(given, "2023-whole/dev", retrieved=found, top=1).quotes.inside_shown == 0.25
    assert fix(given, "2023-whole/dev").quotes.inside_shown is None
