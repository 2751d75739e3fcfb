"""The site in real Chromium, from file://."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from tests.leaderboard.conftest import Repository
from tests.support import QADR, SAMPLE, example, ranked, unavailable

MARKUP = '<img src=x onerror="alert(1)">'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("repository"))
    repo.add(
        example() | {QADR: ranked(MARKUP)}, MARKUP, "<b>bold</b>", "--folder", "odd", "--description", MARKUP
    )
    assert repo.build().code == 0
    return repo.site


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (chromium and find_spec("playwright")):
        unavailable("needs playwright, and Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, site):
    """Opens a page. The test fails on a console error, a dialog, or a request that leaves the site."""
    trouble = []

    def open_page(name, **options):
        page = browser.new_context(**options).new_page()
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda r: r.url.startswith(site.as_uri()) or trouble.append(r.url))
        for event in ("pageerror", "dialog"):
            page.on(event, trouble.append)
        page.goto((site / name).as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert trouble == []


def systems(page):
    return page.locator(".standings tbody tr:visible th > :first-child").all_inner_texts()


def test_sorting_by_mouse_and_keyboard(visit):
    page = visit("index.html")
    assert systems(page) == ["gold", "top", "example", "<b>bold</b>", "whole", "low"]
    page.get_by_role("button", name="By question").click()
    assert systems(page) == ["gold", "example", "<b>bold</b>", "whole", "top", "low"]
    page.keyboard.press("Enter")
    assert systems(page) == ["whole", "<b>bold</b>", "example", "gold", "top", "low"]
    assert page.locator("th[aria-sort]").get_attribute("aria-sort") == "ascending"


def test_filtering(visit):
    page = visit("index.html")
    page.get_by_label("participant").uncheck()
    assert systems(page) == ["top", "whole", "low"]
    page.get_by_label("reported").press("Space")
    assert systems(page) == ["whole"]


def test_without_javascript(visit):
    page = visit("index.html", java_script_enabled=False)
    assert len(systems(page)) == 6 and not page.locator(".filters").is_visible()
    page.get_by_role("link", name="Explore the answers").click()
    page.get_by_role("link", name=QADR).click()
    assert page.locator(".passage:visible").count() == 4


def test_every_link_leads_somewhere_and_every_page_fits_a_phone(visit, site):
    page = visit("index.html", viewport={"width": 360, "height": 700})
    for file in sorted(site.rglob("*.html")):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, file
        for link in map(urlparse, page.eval_on_selector_all("a", "links => links.map(a => a.href)")):
            assert link.scheme == "https" or Path(unquote(link.path)).is_file(), (file, link)


def test_the_explorer(visit):
    page = visit("explorer/sample/index.html")
    page.get_by_role("link", name=QADR).click()
    passage = page.locator(".passage").first
    assert passage.text_content() == SAMPLE.pairs[QADR].passage
    assert passage.evaluate("node => getComputedStyle(node).direction") == "rtl"
    assert passage.locator("mark.gold.predicted").inner_text() == "ليلة القدر"
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
    page.get_by_label("whole").uncheck()
    page.get_by_role("link", name="Next").click()
    page.locator("article[data-system=gamma-whole]").wait_for(state="hidden")
    assert page.locator("article:visible").count() == 3 and "Tanzil" in page.locator("footer").inner_text()


@pytest.mark.parametrize("name", ["index.html", "systems/odd.html", "explorer/sample/1-97-1-5-9001.html"])
def test_markup_stays_text(visit, name):
    main = visit(name).locator("main")
    assert MARKUP in main.text_content() and main.locator("img").count() == 0


def test_light_and_dark(visit):
    pages = [visit("index.html", color_scheme=scheme) for scheme in ("light", "dark")]
    assert len({page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages}) == 2
