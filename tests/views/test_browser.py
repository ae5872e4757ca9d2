"""The renderer in Chromium, through the self-contained HTML file."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from emberglass import views
from emberglass.views.standalone import standalone_html
from emberglass.views.static import static_html
from support.cards import WORD_COUNT
from support.lab import chromium_page

pytestmark = pytest.mark.browser

# A card as the first release saved it. Every later renderer has to open it, so it is never made again.
VERSION_1 = json.loads((Path(__file__).parent / "card_version_1.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def browser_page():
    with chromium_page() as page:
        yield page


@pytest.fixture
def show(browser_page, tmp_path, monkeypatch):
    """Opens a scene, or saves and opens jobs. Nothing may go wrong in the page, and nothing be fetched."""
    errors, requests, file = [], [], tmp_path / "card.html"
    browser_page.on("pageerror", lambda error: errors.append(error))
    browser_page.on("request", lambda request: requests.append(request.url))

    def show(source):
        if isinstance(source, list):
            views.save_html(source, file)
        else:
            # A damaged scene reaches only the renderer.
            monkeypatch.setattr("emberglass.views.standalone.static_html", lambda _: static_html(VERSION_1))
            file.write_text(standalone_html(source), encoding="utf-8")
        browser_page.goto(file.as_uri())
        return browser_page

    yield show
    assert not errors
    assert set(requests) == {file.as_uri()}


def record(page, text):
    return page.get_by_role("button", name=text, exact=True)


def test_a_card_of_version_1_opens_with_every_view(show):
    page = show(VERSION_1)
    tabs = ["Partitions", "DAG", "Shuffle", "Cache", "Timeline", "Replay", "All jobs", "Hints1"]
    expect(page.get_by_role("tab")).to_have_text(tabs)
    contents = [".eg-record", "svg text", "svg path", ".eg-box", "svg rect", "input", "table", ".eg-advice"]
    for index, selector in enumerate(contents):
        page.get_by_role("tab").nth(index).click()
        expect(page.locator(f".eg-view {selector}").first).to_be_attached()
        expect(page.locator(".eg-caption")).not_to_be_empty()


def test_a_click_lights_the_trail_both_ways_across_the_shuffle(show, cells):
    page = show(cells(WORD_COUNT, records=2))
    lit = page.locator("[data-on-trail]")
    record(page, "('not', 2)").click()
    lines = ["'to be or not to be'", "'to see or not to see'"]
    # These lie past the first two of their partitions, and come into view.
    expect(lit).to_have_text([*lines, "'not'", "'not'", "('not', 1)", "('not', 1)", "('not', 2)"])
    assert page.locator(".eg-threads path").get_attribute("d").count("M") == 6
    record(page, "'is'").click()
    expect(lit).to_have_text(["'that is the question'", "'is'", "('is', 1)", "('is', 1)"])
    page.keyboard.press("Escape")
    expect(lit).to_have_count(0)


def test_the_trail_says_where_it_ends(show, cells):
    cells("big = sc.parallelize([1, 2], 1).filter(lambda x: x > 1)")
    page = show(cells("big.mapPartitions(lambda xs: [5 + sum(xs)]).collect()"))
    stop = page.locator(".eg-stop")
    record(page, "1").click()
    expect(stop).to_contain_text("filter made nothing from it")
    for text in ("2", "7"):
        record(page, text).first.click()
        expect(stop).to_contain_text("mapPartitions does not show which input made which output")


def test_the_keyboard_reaches_tabs_records_and_pictures(show, cells):
    page = show(cells(WORD_COUNT))
    for key in ("Tab", "Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".eg-record[aria-pressed=true]")).to_have_text("'that is the question'")
    page.get_by_role("tab", name="Partitions").focus()
    for key in ("ArrowRight", "ArrowRight", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".eg-readout")).to_contain_text("Partition 0 to partition 0: 2 records")


def test_replay_steps_scrubs_and_plays(show, cells):
    page = show(cells(WORD_COUNT))
    page.get_by_role("tab", name="Replay").click()
    narration, unfinished = (
        page.locator(".eg-narration"),
        page.locator("g[data-phase]:not([data-phase=after])"),
    )
    expect(narration).to_contain_text("collect() starts job")
    assert unfinished.count() >= 6
    page.get_by_label("Step forward").click()
    expect(narration).to_contain_text("is ready")
    slider = page.get_by_role("slider")
    slider.fill(str(int(slider.get_attribute("max")) - 1))
    page.get_by_role("button", name="Play").click()
    expect(narration).to_contain_text("The driver has the result")
    expect(unfinished).to_have_count(0)


def test_each_job_of_a_cell_can_be_chosen(show, cells):
    page = show(cells("sc.range(2).collect()\nsc.parallelize('ab').count()"))
    expect(record(page, "'a'")).to_be_visible()
    page.get_by_role("group", name="Job").get_by_text("collect()").click()
    expect(page.locator(".eg-record")).to_have_text(["0", "1"])


def test_hostile_records_are_text(show, hostile):
    page = show(hostile[views.MIME])
    expect(page.locator(".eg-record").nth(1)).to_have_text("<img src=x onerror='window.broken=1'>")
    assert page.locator(".eg-card :is(img, script, #injected)").count() == 0
    assert page.evaluate("window.broken") is None
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def with_block(block):
    view = {"id": "dag", "title": "DAG", "caption": "edited", "blocks": [block]}
    return {"pages": [VERSION_1["pages"][0] | {"views": json.dumps([view])}]}


def with_shape(shape):
    return with_block(
        {"kind": "drawing", "label": "", "size": [9, 9], "legend": [], "marks": [{"shapes": [shape]}]}
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"version": 2}, "newer Emberglass"),
        ({"facts": [{"type": "img", "props": {"src": "x"}, "constructor": None}]}, "damaged"),
        ({"pages": None}, "damaged"),
        ({"shared": "[{"}, "damaged"),
        (with_block({"kind": "script"}), "damaged"),
        (with_block({"kind": "replay", "views": [], "moments": []}), "damaged"),
        (with_shape({"d": "M0 0", "fill": "x,url(stolen.svg)"}), "damaged"),
        (with_shape({"d": "M0 0", "onload": "window.broken = 1", "href": "stolen.svg"}), "edited"),
    ],
)
def test_hand_edited_json_is_refused_or_harmless(show, edit, message):
    page = show(VERSION_1 | edit)
    expect(page.locator(".eg-card")).to_contain_text(message)
    assert "stolen" not in page.locator(".eg-card").inner_html()


def test_a_trail_edited_into_a_circle_ends(show):
    box = {"partition": -3, "label": "", "records": ["a", "b"], "origins": [[1, 99], [0]]}
    row = {"title": "map", "notes": [], "boxes": [box], "parents": [0, 7]}
    page = show(VERSION_1 | with_block({"kind": "grid", "rows": [row], "shown": 5, "trail": True}))
    record(page, "a").click()
    expect(page.locator("[data-on-trail]")).to_have_count(2)
