"""The site in real Chromium and Firefox, from file://. The tests share one site and one tab a browser."""

import shutil
import subprocess
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path
from threading import Thread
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

pytestmark = pytest.mark.xdist_group("browser")
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

MARKUP = '<img src=x onerror="alert(1)">'
IDLE_FEATURES = (
    *(
        "Translate",
        "OptimizationHints",
        "NetworkTimeServiceQuerying",
        "MediaRouter",
        "DialMediaRouteProvider",
    ),
    *("AimEnabled", "PaintHolding", "RenderDocument", "SpareRendererForSitePerProcess", "InitialWebUI"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "WebUIReloadButton"),
)
"""Chromium's uses of the network, and the pages that it renders for its own window."""
BROWSERS = {
    "chromium": (
        ("chromium", "chromium-browser", "google-chrome"),
        {
            "args": [
                *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
                *("--disable-background-networking", "--disable-component-update"),
                "--disable-features=" + ",".join(IDLE_FEATURES),
            ]
        },
    ),
    "firefox": (
        ("firefox-esr", "firefox"),
        {
            "channel": "moz-firefox",  # an ordinary build, driven through WebDriver BiDi
            "firefox_user_prefs": {
                "security.fileuri.strict_origin_policy": True,  # as readers have it
                "browser.download.alwaysOpenPanel": False,  # it would take the focus
                "browser.newtabpage.enabled": False,
                "dom.ipc.processPrelaunch.enabled": False,
                "places.history.enabled": False,
                "ui.prefersReducedMotion": 1,
                "layout.frame_rate": 20,
                "network.dns.disabled": True,
                "network.proxy.type": 0,
                "network.trr.mode": 5,
                "network.captive-portal-service.enabled": False,
                "dom.push.connection.enabled": False,
                "services.settings.server": "data:,#remote-settings-dummy/v1",
            },
        },
    ),
}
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
[[boards]]
split = "crowded"
edition = "2022"
gold = "crowded.jsonl"
[reference]
team = "Old"
label = "reference paper"
url = "https://example.org/a"
"""
SECOND = {f"{k}_{q}": CAVE if k == 1 else QADR for q, k in product(range(11, 31), (1, 2))} | {
    "3_18": "18:45-46_9012"
}
"""The passage of each pair. Its gold answer is its first word."""
FLAWS = {"right": {"1_25": (3, 3)}, "wrong": {"2_12": (3, 3), "2_17": (0, 1), "2_25": (3, 3)}}
"""Where each system answers with other tokens than the first."""
EXPLORER = "explorer/second/index.html"
QADR_PAGE = "explorer/sample/1-97-1-5-9001.html"
COMMAND = ("--command", "predict crowded")
KINDS = ("rescored", "reported")
ROWS = ["gold", "top", "example", "<b>bold</b>", "new", "whole", "low"]


def asked(question):
    """The last question's words are in all the others."""
    return "ما السؤال هنا؟" if question == "30" else f"ما ( السؤال ) {question} هنا ؟"


@pytest.fixture(scope="module")
def site(tmp_path_factory, original):
    repo = Repository(tmp_path_factory.mktemp("repository"), original)
    repo.add(
        example() | {QADR: ranked(MARKUP)}, MARKUP, "<b>bold</b>", "--folder", "odd", "--description", MARKUP
    )
    write(repo.config, repo.config.read_text("utf-8") + MORE_BOARDS)
    with (repo.root / "published.tsv").open("a") as published:
        published.write("2022\tsample\tNew\tnew\t0.45\tafter the task\thttps://example.org/b\n")
        for number in range(10, 40):
            run = f"run {number}".removesuffix(" 10")
            published.write(f"2022\tcrowded\tMany\t{run}\t0.{number}\tofficial\thttps://example.org/c\n")
        published.write("2022\tcrowded\tTwin\tone\t1.0\tofficial\thttps://example.org/c\n")
    write_gold(repo.root / "crowded.jsonl", gold_record(QADR, SAMPLE.pairs[QADR].passage, "ليلة القدر"))
    records = [
        gold_record(name, spaced(pq_id), spaced(pq_id).split()[0], question=asked(name[2:]))
        for name, pq_id in SECOND.items()
    ]
    write_gold(repo.root / "second.jsonl", *records)
    for board, system in ("second", "right"), ("second", "wrong"), ("sealed", "right"):
        run = {name: spans(spaced(pq_id), FLAWS[system].get(name, (0, 0))) for name, pq_id in SECOND.items()}
        assert repo.add(run, "Delta", system, "--split", board).code == 0
    assert repo.add({QADR: ranked("ليلة")}, "Beta", "example", "--split", "crowded", *COMMAND).code == 0
    assert repo.add({QADR: ranked("ليلة القدر")}, "Twin", "twin", "--split", "crowded").code == 0
    repo.edit("submissions/twin-twin/submission.toml", '.json"', '.json"\nreported_as = "Twin/one"')
    assert repo.build().code == 0
    assert cli("explain", EXAMPLE, "--html", repo.site / "explained.html").code == 0
    wrong = next(repo.submissions.glob("delta-wrong/*.json")), "--gold", repo.root / "second.jsonl"
    assert cli("explain", *wrong, "--html", repo.site / "explained-2023.html").code == 0
    return repo.site


@pytest.fixture(scope="module")
def served(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, saved):
    programs, options = BROWSERS[request.param]
    program = next(filter(None, map(shutil.which, programs)), None)
    if not (program and find_spec("playwright")):
        unavailable(f"needs playwright, and {programs[0]} on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield getattr(playwright, request.param).launch(
            executable_path=program, downloads_path=saved, **options
        )


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves all tests, since a new one is slow and the pages keep their state in the address."""
    return browser.new_page()


@pytest.fixture
def visit(tab, site):
    """Opens a page. The test fails on a console error, a dialog, or a request that leaves the site."""
    trouble, inside = [], (site.as_uri(), "blob:", "data:")
    listeners = {
        "console": lambda message: message.type == "error" and trouble.append(message.text),
        "request": lambda request: request.url.startswith(inside) or trouble.append(request.url),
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


def follow(page, name, within="body"):
    with page.expect_navigation():
        page.locator(within).get_by_role("link", name=name).first.click()


IN_SIGHT = """node => {
    const box = node.getBoundingClientRect();
    const corners = [[box.left + 2, box.top + 2], [box.right - 2, box.bottom - 2]];
    return corners.every(([x, y]) => node.contains(document.elementFromPoint(x, y)));
}"""


def in_sight(page, selector):
    """Waits until it is on the screen, whole, and under nothing."""
    return page.wait_for_function(f"selector => ({IN_SIGHT})(document.querySelector(selector))", arg=selector)


def texts(page, selector):
    shown = "all => all.filter(node => node.checkVisibility()).map(node => node.innerText)"
    return page.eval_on_selector_all(selector, shown)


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
    page.get_by_label("status unknown").uncheck()
    assert texts(page, "[data-filter=score] small, #count") == ["1", "2", "3 of 7 rows"]
    assert systems(page) == ["top", "whole", "low"]
    page.get_by_label("reported").press("Space")
    page.reload()
    assert systems(page) == texts(page, ".lane li bdi") == ["whole"]
    assert texts(page, "[data-filter=entry] small") == ["0", "0", "3", "1"]
    page.locator('a[href="#row-7"]').click()
    assert in_sight(page, "tr:target th") and systems(page) == ["whole", "low"]
    assert "score=rescored" in page.url


def test_a_run_that_is_rescored_and_reported_stays_with_either_box(visit):
    page = visit("board-crowded.html?score=reported")
    assert (
        "twin" in systems(page) and "example" not in systems(page) and "twin" in texts(page, ".lane li bdi")
    )
    assert texts(page, "[data-filter=score] small") == ["2", "31"]
    assert systems(visit("board-crowded.html?score=rescored")) == ["twin", "example"]


def test_systems_sort_by_their_names_alone(visit):
    names = systems(visit("board-crowded.html?sort=system"))
    assert names[:4] == ["example", "run", "run 11", "run 12"]


def test_an_empty_table_says_so(visit):
    page = visit("index.html?entry=official&score=rescored")
    assert "No row matches" in page.locator("[data-empty]").inner_text()
    page.get_by_role("button", name="Show all rows").click()
    assert systems(page) == ROWS


def back(page):
    page.evaluate("new Promise(done => (addEventListener('popstate', () => done()), history.back()))")


def test_back_undoes_a_sort_and_a_filter_and_neither_moves_the_page(visit):
    page = visit("board-crowded.html")
    listed = systems(page)
    page.get_by_label("status unknown").uncheck()
    filtered = systems(page)
    page.evaluate("scrollTo(0, 700)")
    page.get_by_role("button", name="System").evaluate("button => button.click()")
    assert listed != filtered != systems(page) and in_sight(page, "[aria-sort] button")
    assert page.evaluate("scrollY") == 700
    back(page)
    assert systems(page) == filtered
    back(page)
    assert (page.evaluate("location.search"), systems(page)) == ("", listed)


def test_back_from_a_system_finds_the_place_on_a_phone(visit):
    page = visit("board-crowded.html?sort=-system", PHONE)
    with page.expect_navigation():
        page.get_by_role("link", name="example").click()
    page.evaluate("history.back()")
    page.wait_for_function("location.search === '?sort=-system' && scrollY > 1000")
    assert in_sight(page, "a[href*=beta-example]")


def test_back_undoes_a_search_at_once(visit):
    page = visit(EXPLORER + "?sort=-question")
    page.get_by_label("Search").press_sequentially("18")
    assert texts(page, ".asked bdi") == ["18"]
    back(page)
    assert page.evaluate("location.search") == "?sort=-question" and len(texts(page, ".asked bdi")) == 20


@chromium_only
def test_a_printed_board_has_every_row_and_keeps_its_dots_and_intervals(visit, tmp_path):
    page = visit("board-crowded.html")
    page.emulate_media(media="print", color_scheme="dark")
    ink = """row => ["::before", "::after"].map(part => getComputedStyle(row.querySelector("td.range"), part))
        .map(style => [style.printColorAdjust, style.backgroundColor])"""
    try:
        rescored, reported = (page.locator(f"tr[data-score={kind}]").first.evaluate(ink) for kind in KINDS)
        names = systems(page)
        assert texts(page, ".masthead, .filters, .actions") == []
        page.pdf(path=tmp_path / "board.pdf", format="A4")
    finally:
        page.emulate_media(media="null", color_scheme="null")
    assert rescored[0] == rescored[1] != reported[1] == ["exact", "rgb(255, 255, 255)"]
    if not shutil.which("pdftotext"):
        unavailable("needs pdftotext")
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "board.pdf", "-"], text=True)
    sheets = printed.partition("The field")[0].split("\f")
    assert len(names) == 32 and all(name in "".join(sheets) for name in names)
    assert "System" in sheets[0] and "System" in sheets[1]


def test_the_chart_names_every_run_and_prints_no_figure_on_its_axis(visit):
    page = visit("index.html", NARROW)
    assert sorted(texts(page, ".lane li bdi")) == sorted(ROWS)
    runs = page.eval_on_selector_all(
        ".lane li", "runs => runs.map(run => [...run.children].map(n => n.getBoundingClientRect().toJSON()))"
    )
    assert all(left["right"] <= right["left"] + 0.1 for run in runs for left, right in pairwise(run))
    assert all(above[2]["bottom"] <= below[2]["top"] + 0.1 for above, below in pairwise(runs))
    axis = page.locator(".axis").bounding_box()
    assert (axis["x"], axis["width"]) == pytest.approx((runs[0][2]["x"], runs[0][2]["width"]), abs=1)
    assert page.eval_on_selector_all(".lane bdi", "all => all.every(n => n.scrollWidth <= n.clientWidth)")


def test_a_phone_shows_a_result_at_once_with_every_figure_and_its_label(visit):
    page = visit("index.html?sort=-exact_match", PHONE)
    assert in_sight(page, ".standings .main") and in_sight(page, "[aria-sort]")
    seen = "n.checkVisibility() && n.getBoundingClientRect().right <= 390"
    cells = page.eval_on_selector_all(
        "#row-3 td", f"all => all.map(n => [n.dataset.label, n.dataset.place, {seen}])"
    )
    assert [label for label, _, seen in cells if seen] == [
        None,
        "pRR",
        "95% interval",
        "pRR gap",
        "EM",
        "F1@1",
    ]
    assert [(label, place) for label, place, _ in cells if place] == [("EM", "2")]
    assert in_sight(visit("board-crowded.html", NARROW), ".tabs [aria-current]")


@pytest.mark.parametrize(
    ("name", "size"), [("board-crowded.html", DESKTOP), ("board-crowded.html", PHONE), (EXPLORER, DESKTOP)]
)
def test_the_focus_never_hides_under_the_sticky_header(visit, name, size):
    page = visit(name, size | {"height": 400})
    page.locator("tbody :is(a, button):visible").last.focus()
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        assert in_sight(page, "tbody :focus")


def test_on_a_phone_the_explorers_figures_stand_under_their_headers(visit):
    page = visit("explorer/sample/index.html", NARROW)
    page.locator("tfoot").scroll_into_view_if_needed()
    assert in_sight(page, "[data-key=of-odd]")
    head, foot = (
        page.eval_on_selector_all(
            f"{part} tr > :not([hidden])", "all => all.map(n => n.getBoundingClientRect().x)"
        )
        for part in ("thead", "tfoot")
    )
    assert head == foot and len(head) == 5


@chromium_only
def test_a_board_that_stays_sealed_past_its_reveal_says_so(browser, site):
    page = browser.new_page()
    for hour, overdue in (2, False), (4, True):
        page.clock.set_fixed_time(f"2999-01-01T0{hour}:00:00Z")
        page.goto((site / "board-sealed.html").as_uri())
        assert page.get_by_text("These scores are overdue").is_visible() == overdue
    page.close()


@chromium_only
def test_without_javascript(browser, site):
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / "index.html").as_uri())
    assert systems(page) == ROWS and not page.locator(".controls").is_visible()
    page.get_by_role("link", name="second").click()
    page.get_by_role("link", name="Explorer").click()
    page.get_by_role("link", name="2_12").click()
    assert page.locator(".passage:visible").count() == 2
    page.close()


def test_a_system_opens_on_the_readers_board_and_standings_keeps_the_view(visit):
    page = visit("board-crowded.html?sort=-f1&score=rescored")
    follow(page, "example")
    assert texts(page, "section h2") == ["Reading, crowded"] and texts(page, ".tabs a") == [
        "sample",
        "crowded",
    ]
    assert "/Beta_crowdEx" in page.get_by_role("link", name="Download").get_attribute("href")
    assert texts(page, "section pre") == ["predict crowded"]
    follow(page, "sample", ".tabs")
    assert texts(page, "pre") == ["touch ran"]
    follow(page, "crowded", ".tabs")
    for name in ("Explorer", "Metrics", "Submit", "Standings"):
        follow(page, name, ".masthead nav")
    assert page.url.endswith("board-crowded.html?sort=-f1&score=rescored")
    assert systems(page) == ["twin", "example"]


def test_a_filter_that_names_nothing_on_another_board_hides_nothing_there(visit):
    page = visit("index.html?entry=baseline&sort=-system")
    follow(page, "second", ".tabs")
    assert systems(page) == ["wrong", "right"]


@pytest.mark.parametrize(("name", "link"), [("index.html", "SVG"), ("systems/odd.html", "Download the run")])
def test_a_download_is_saved_from_a_site_on_disk(visit, site, saved, name, link):
    """The folder is watched, since Firefox does not announce the download."""
    page, before, deadline = visit(name), set(saved.iterdir()), time.monotonic() + 30
    wanted = ((site / name).parent / page.get_by_role("link", name=link).get_attribute("href")).read_bytes()
    page.get_by_role("link", name=link).click()
    while not any(holds(file, wanted) for file in set(saved.iterdir()) - before):
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)
    assert page.url.endswith(name)


def holds(file, content):
    with suppress(FileNotFoundError):  # a download in progress is renamed
        return file.read_bytes() == content


@chromium_only
def test_every_link_leads_somewhere_and_every_page_fits_a_narrow_phone(visit, site):
    alike = {*site.glob("explorer/*/[0-9]*.html"), *site.glob("*-sealed.html")} - {
        *site.glob("explorer/*/1-*")
    }
    alike.remove(site / "board-sealed.html")
    for file in sorted({*site.rglob("*.html")} - alike):
        page = visit(file.relative_to(site).as_posix(), NARROW)
        page.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, file
        for link in map(urlparse, page.eval_on_selector_all("a", "links => links.map(a => a.href)")):
            assert link.scheme == "https" or Path(unquote(link.path)).is_file(), (file, link)


def test_the_explorer_opens_questions_and_a_search_shows_its_hits(visit):
    page = visit(EXPLORER)
    assert texts(page, ".item a") == []
    page.get_by_role("button", name="question 18").click()
    page.reload()
    assert texts(page, ".item a") == ["1_18", "2_18", "3_18"]
    page.get_by_label("Search").fill("زِينه")  # the passage has زينة
    page.reload()
    assert texts(page, ".item a") == ["3_18"] and texts(page, ".asked bdi") == ["18"]
    assert texts(page, "#tally") == ["The search finds 1 of 41 pairs."]
    page.get_by_role("button", name="question 18").click()
    assert texts(page, ".item a") == []
    page.get_by_label("Search").fill("زينة")
    assert texts(page, ".item a") == ["3_18"]
    page.get_by_label("Search").fill("absent")
    assert texts(page, "[role=status]") == ["Nothing matches this search."]


def test_a_question_is_found_however_it_is_typed(visit):
    page = visit(EXPLORER)
    for typed in ("ما (السؤال) 18 هنا؟", "١٨", "۱۸ هنا?", "\u200f«18»", "٣_١٨", "زینة", "الس\u0640ؤال، 18."):
        page.get_by_label("Search").fill(typed)
        assert texts(page, ".asked bdi") == ["18"], typed


def test_two_systems_give_the_pairs_that_differ_most_in_the_columns_chosen(visit):
    page = visit(EXPLORER, PHONE)
    page.get_by_role("combobox").first.select_option("delta-wrong")
    page.get_by_role("combobox").last.select_option("delta-right")
    page.reload()
    assert texts(page, "thead bdi, [data-key=gap]") == ["wrong", "right", "Difference"]
    assert texts(page, ".item a")[:5] == ["2_12", "1_25", "2_25", "2_17", "1_11"]
    assert texts(page, "tbody td")[:6] == ["0.000", "1.000", "−1.000", "1.000", "0.000", "+1.000"]
    assert texts(page, "tfoot td") == ["0.943", "0.976", "−0.033"]
    assert "wins 1, ties 37 and loses 3" in page.locator("#tally").inner_text()
    assert texts(page, "tbody .arabic")[0] == "ما ( السؤال ) 12 هنا ؟"
    assert page.locator("[data-key=gap]").evaluate("node => node.getBoundingClientRect().right") <= 390
    page.get_by_role("button", name="Difference").click()
    assert texts(page, ".item a")[0] == "1_25"
    page.get_by_label("Search").fill("25")
    assert "wins 1, ties 0 and loses 1" in page.locator("#tally").inner_text()
    follow(page, "1_25")
    assert texts(page, "article h2 a") == ["wrong", "right"]


def test_ticking_a_third_system_keeps_a_comparison(visit):
    page = visit("explorer/sample/index.html")
    page.get_by_role("combobox").first.select_option("gamma-whole")
    page.get_by_role("combobox").last.select_option("alpha-gold")
    tally = texts(page, "#tally")
    page.locator("input[value=beta-example]").check()
    assert texts(page, "thead bdi, [data-key=gap]") == ["whole", "gold", "example", "Difference"]
    assert texts(page, "#tally") == tally and "loses 12" in tally[0]


def test_a_verse_finds_the_passages_that_hold_it(visit):
    page = visit("explorer/sample/index.html")
    for typed, found in (
        *((typed, ["9001"]) for typed in ("97:3", "٩٧ : ٣", "97:5–9", QADR)),
        *(("7:1", []), ("28:3", []), ("28:35", ["9009"]), ("18:26-45", ["9003", "9012"])),
    ):
        page.get_by_label("Search").fill(typed)
        assert texts(page, ".asked bdi") == found, typed


def test_a_question_typed_exactly_comes_first(visit):
    page = visit(EXPLORER + "?q=ما السؤال هنا")
    assert texts(page, ".asked bdi")[:2] == ["30", "11"]


def test_the_row_that_one_returns_to_is_shown_although_its_question_was_shut(visit):
    page = visit(EXPLORER + "?shut=7&open=6#item-14")
    assert in_sight(page, "#item-14 a")
    page.get_by_role("button", name="question 11").click()
    assert texts(page, ".item a") == ["1_11", "2_11", "1_16", "2_16", "1_17", "2_17"]


@pytest.mark.parametrize("path", [f"//{EXPLORER}", "/explorer//second//index.html"])
def test_search_works_with_a_doubled_slash_in_the_address(tab, served, path):
    tab.goto(served + path, wait_until="commit")
    tab.get_by_label("Search").fill("18")
    assert texts(tab, ".asked bdi") == ["18"] and tab.url.endswith("?q=18")


def test_only_the_ticked_systems_travel_to_a_pair(visit):
    page = visit("explorer/sample/index.html?systems=odd,beta-example")
    with page.expect_navigation(url="**/1-*"):
        page.locator("tbody a").first.click()
    follow(page, "Next")
    assert texts(page, "article h2 a") == ["<b>bold</b>", "example"]


def test_opening_a_question_in_a_sorted_table_moves_nothing(visit):
    page = visit(EXPLORER + "?sort=-question")
    button = page.get_by_role("button", name="question 15")
    button.scroll_into_view_if_needed()
    page.evaluate("document.fonts.ready.then(() => null)")
    before = button.bounding_box()
    button.click()
    assert texts(page, ".item a") == ["2_15", "1_15"] and button.bounding_box() == pytest.approx(
        before, abs=1
    )
    assert button.evaluate("node => node === document.activeElement")


def test_next_follows_the_sort_and_returning_finds_the_place(visit):
    page = visit(EXPLORER + "?sort=-of-delta-wrong")
    page.get_by_role("button", name="question 17").click()
    with page.expect_navigation(url="**/*-2-17.html*"):
        page.get_by_role("link", name="2_17").click()
    page.evaluate("history.back()")
    page.wait_for_function("location.hash === '#item-14'")
    assert in_sight(page, "#item-14 a")
    page = visit(EXPLORER + "?sort=-of-delta-wrong&open=7")
    with page.expect_navigation(url="**/*-2-17.html*"):
        page.get_by_role("link", name="2_17").click()
    for _ in range(3):
        follow(page, "Next")
    assert texts(page, ".steps code") == ["1_25"]  # after questions 17 and 12, not 18 as in the gold
    follow(page, "Explorer, second")
    page.locator("a:focus", has_text="1_25").wait_for()
    assert in_sight(page, ":focus") and texts(page, "[aria-sort] bdi") == ["wrong"]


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


def test_a_link_in_an_explanation_lands_on_the_pair_with_its_question(visit):
    page = visit("explained-2023.html")
    page.get_by_role("link", name="2_17").click()
    assert in_sight(page, ":target .question") and "17" in page.locator(":target .question").inner_text()
    page.locator(":target").get_by_role("link", name="What the words mean").click()
    assert "A piece is" in page.locator("#words ~ dl").inner_text()


@chromium_only
@pytest.mark.parametrize("name", ["index.html", "systems/odd.html", "explorer/sample/index.html", QADR_PAGE])
def test_markup_stays_text(visit, name):
    main = visit(name).locator("main")
    assert MARKUP in main.text_content() and main.locator("img").count() == 0


@chromium_only
@pytest.mark.parametrize(
    "name",
    [
        "index.html",
        "board-sealed.html",
        EXPLORER + "?q=18",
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
