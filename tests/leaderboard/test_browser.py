"""The site in real Chromium, from file://."""

import shutil
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from tests.leaderboard.conftest import Repository
from tests.support import (
    CAVE,
    EXAMPLE,
    QADR,
    SAMPLE,
    cli,
    example,
    gold_record,
    ranked,
    spaced,
    spans,
    unavailable,
    write,
    write_gold,
)

MARKUP = '<img src=x onerror="alert(1)">'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DESKTOP, PHONE, NARROW = ({"width": width, "height": 640} for width in (1280, 390, 320))
MORE_BOARDS = """
[[boards]]
split = "second"
edition = "2023"
gold = "second.jsonl"
[[boards]]
split = "sealed"
edition = "2023"
gold = "second.jsonl"
reveal = 2999-01-01T00:00:00Z
[reference]
team = "Old"
label = "reference paper"
url = "https://example.org/a"
"""
SECOND = {"1_7": QADR, "2_7": CAVE, "3_8": "18:45-46_9012"}
QADR_PAGE = "explorer/sample/1-97-1-5-9001.html"
ROWS = ["gold", "top", "example", "<b>bold</b>", "new", "whole", "low"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("repository"))
    repo.add(
        example() | {QADR: ranked(MARKUP)}, MARKUP, "<b>bold</b>", "--folder", "odd", "--description", MARKUP
    )
    write(repo.config, repo.config.read_text("utf-8") + MORE_BOARDS)
    with (repo.root / "published.tsv").open("a") as published:
        published.write("2022\tsample\tNew\tnew\t0.45\tafter the task\thttps://example.org/b\n")
    records = [
        gold_record(name, spaced(pq_id), spaced(pq_id).split()[0], question=f"سؤال {name[-1]}")
        for name, pq_id in SECOND.items()
    ]
    write_gold(repo.root / "second.jsonl", *records)
    for board, system, token in ("second", "right", 0), ("second", "wrong", 3), ("sealed", "hidden", 0):
        run = {name: spans(spaced(pq_id), (token, token)) for name, pq_id in SECOND.items()}
        assert repo.add(run, "Delta", system, "--split", board).code == 0
    assert repo.build().code == 0
    assert cli("explain", EXAMPLE, "--html", repo.site / "explained.html").code == 0
    return repo.site


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (chromium and find_spec("playwright")):
        unavailable("needs playwright, and Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves all tests, since a new one is slow and the pages keep their state in the address."""
    return browser.new_page()


@pytest.fixture
def visit(tab, site):
    """Opens a page. The test fails on a console error, a dialog, or a request that leaves the site."""
    trouble = []
    listeners = {
        "console": lambda message: message.type == "error" and trouble.append(message.text),
        "request": lambda request: request.url.startswith(site.as_uri()) or trouble.append(request.url),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: trouble.append(dialog),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(name, size=DESKTOP):
        tab.set_viewport_size(size)
        tab.goto(f"{site.as_uri()}/{name}")
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).locator("visible=true").all_inner_texts()


def systems(page):
    return texts(page, ".standings tbody th > :first-child")


def test_a_sorted_board_survives_a_reload(visit):
    page = visit("index.html")
    assert systems(page) == ROWS
    assert texts(page, ".standings .rank") == ["–", "1", "–", "–", "–", "–", "2"]
    page.get_by_role("button", name="F1@1").click()
    assert systems(page) == ["gold", "example", "<b>bold</b>", "whole", "top", "new", "low"]
    page.keyboard.press("Enter")
    page.reload()
    assert systems(page) == ["whole", "<b>bold</b>", "example", "gold", "top", "new", "low"]
    assert page.locator("th[aria-sort=ascending]").inner_text() == "F1@1"


def test_the_filters_hold_for_the_table_and_the_chart_and_survive_a_reload(visit):
    page = visit("index.html")
    page.get_by_label("later").uncheck()
    assert systems(page) == ["top", "whole", "low"]
    page.get_by_label("reported").press("Space")
    page.reload()
    assert systems(page) == texts(page, ".lane bdi") == ["whole"]
    page.locator('a[href="#reference-2"]').click()
    assert systems(page) == ROWS and page.locator("tr:target th > bdi").inner_text() == "low"


def test_an_empty_table_says_so(visit):
    page = visit("index.html?entry=official&score=rescored")
    assert "No row matches" in page.get_by_role("status").inner_text()
    page.get_by_role("button", name="Show all rows").click()
    assert systems(page) == ROWS


def test_the_chart_hides_no_dot_and_cuts_no_label(visit):
    page = visit("index.html", NARROW)
    boxes = page.eval_on_selector_all(".lane li", "runs => runs.map(run => run.getBoundingClientRect())")
    assert len(boxes) == len(ROWS) and all(a["bottom"] <= b["top"] + 0.1 for a, b in pairwise(boxes))
    assert page.eval_on_selector_all(".lane bdi", "all => all.every(n => n.scrollWidth <= n.clientWidth)")


@pytest.mark.parametrize("name", ["index.html", "explorer/sample/index.html"])
def test_a_phone_keeps_the_header_and_the_names_in_sight(visit, name):
    page = visit(name, PHONE | {"height": 400})
    frame = page.locator(".scroll")
    assert all(frame.evaluate("box => (box.scrollTo(999, 999), [box.scrollLeft, box.scrollTop])"))
    edge, corner = frame.bounding_box(), page.locator("thead .pinned").bounding_box()
    assert abs(corner["y"] - edge["y"]) < 2 and corner["x"] >= edge["x"]
    assert page.locator("tbody .pinned").first.bounding_box()["x"] == corner["x"]


def test_without_javascript(browser, site):
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / "index.html").as_uri())
    assert systems(page) == ROWS and not page.locator(".controls").is_visible()
    page.get_by_role("link", name="second").click()
    page.get_by_role("link", name="Explorer").click()
    page.get_by_role("link", name="2_7").click()
    assert page.locator(".passage:visible").count() == 2
    page.close()


def test_the_masthead_stays_with_the_board(visit):
    page = visit("board-second.html")
    for name in ("Metrics", "Submit", "Standings"):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()
    assert page.url.endswith("board-second.html")


def test_every_link_leads_somewhere_and_every_page_fits_a_narrow_phone(visit, site):
    alike = {*sorted(site.glob("explorer/sample/[0-9]*.html"))[2:]}
    for file in sorted({*site.rglob("*.html")} - alike):
        page = visit(file.relative_to(site).as_posix(), NARROW)
        page.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, file
        for link in map(urlparse, page.eval_on_selector_all("a", "links => links.map(a => a.href)")):
            assert link.scheme == "https" or Path(unquote(link.path)).is_file(), (file, link)


def test_the_explorer_opens_and_searches_questions(visit):
    page = visit("explorer/second/index.html")
    assert texts(page, ".item a") == []
    page.get_by_role("button", name="question 7").click()
    page.reload()
    assert texts(page, ".item a") == ["1_7", "2_7"]
    page.get_by_label("Search").fill("زِينه")  # the passage has زينة
    page.reload()
    assert texts(page, ".item a") == ["3_8"] and texts(page, ".asked bdi") == ["8"]
    page.get_by_label("Search").fill("absent")
    assert texts(page, "[role=status]")[-1] == "Nothing matches this search."


def test_the_explorer_sets_two_systems_against_each_other(visit):
    page = visit("explorer/sample/index.html")
    page.get_by_role("combobox").first.select_option("odd")
    page.get_by_role("combobox").last.select_option("beta-example")
    for _ in range(2):
        page.get_by_role("button", name="Difference").click()
    page.reload()
    assert "wins 0, ties 11 and loses 1" in page.locator("#tally").inner_text()
    assert texts(page, "tbody td")[:3] == ["1.000", "0.000", "−1.000"]
    page.locator("tbody a").first.click()
    page.get_by_role("link", name="Next").click()
    page.locator("article[data-system=gamma-whole]").wait_for(state="hidden")
    assert page.locator("article:visible").count() == 2


def test_a_passage_is_shown_as_it_is(visit):
    page = visit(QADR_PAGE)
    passage = page.locator(".passage").first
    assert passage.text_content() == SAMPLE.pairs[QADR].passage
    assert passage.evaluate("node => getComputedStyle(node).direction") == "rtl"
    assert passage.locator("mark.gold.predicted").inner_text() == "ليلة القدر"
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
    assert "Tanzil" in page.locator("footer").inner_text()


def test_an_explanation_is_folded_and_its_links_unfold_it(visit):
    page = visit("explained.html")
    assert page.title() == "Where a run loses its points on sample: examples/example_run01.json"
    assert "A stop word is" in page.locator("main").inner_text() and texts(page, ".passage") == []
    link = page.locator("#losses small a").first
    link.click()
    assert texts(page, ".passage") == [SAMPLE.pairs[link.inner_text()].passage]


@pytest.mark.parametrize("name", ["index.html", "systems/odd.html", "explorer/sample/index.html", QADR_PAGE])
def test_markup_stays_text(visit, name):
    main = visit(name).locator("main")
    assert MARKUP in main.text_content() and main.locator("img").count() == 0


@pytest.mark.parametrize(
    "name",
    [
        "index.html",
        "board-sealed.html",
        "explorer/second/index.html?open=1",
        QADR_PAGE + "?systems=beta-example",
        "systems/beta-example.html",
        "submit.html",
        "explained.html",
    ],
)
def test_axe_finds_nothing_serious(visit, name):
    from axe_playwright_python.base import AXE_SCRIPT

    page, backgrounds = visit(name), set()
    page.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")
    page.evaluate(AXE_SCRIPT)
    for size, scheme in (PHONE, "dark"), (DESKTOP, "light"):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        found = page.evaluate("axe.run({preload: false}).then(result => result.violations)")
        assert [
            (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
        ] == []
    assert len(backgrounds) == 2
