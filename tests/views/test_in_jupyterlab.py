"""Saved cards in a real JupyterLab, with no kernel and in notebooks that it does not trust."""

import textwrap

import nbformat
import pytest
from playwright.sync_api import expect

from emberglass import views
from support.cards import WORD_COUNT, notebook_of
from support.lab import running_lab

pytestmark = pytest.mark.browser

SOURCE = "%%spark\n" + textwrap.dedent(WORD_COUNT).strip()
MODEL = "window.jupyterapp.shell.currentWidget.content.model.cells.get(0)"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("cards")) as lab:
        yield lab
        # Other extensions have their own trouble with notebooks that have no kernel.
        assert not [error for error in lab.errors if "extensions/emberglass/" in error.stack]


@pytest.fixture
def reopen(lab, request):
    def reopen(*bundles):
        name = f"{request.node.name}.ipynb"
        nbformat.write(notebook_of(*bundles, source=SOURCE), lab.folder / name)
        lab.open_notebook(name, kernel=False)
        assert lab.page.evaluate(f"{MODEL}.trusted") is False
        return lab.output(0)

    yield reopen
    lab.page.evaluate("window.jupyterapp.shell.currentWidget.dispose()")


def test_an_untrusted_card_is_interactive_and_so_is_its_fallback(lab, reopen, cells, hostile):
    card = cells.card(WORD_COUNT)
    output = reopen(card, {key: value for key, value in card.items() if key != views.MIME}, hostile)
    output.get_by_role("button", name="('to', 4)").click()
    expect(output.locator("[data-on-trail]")).to_have_count(11)

    fallback = lab.output(1)
    expect(fallback.get_by_text("('to', 4)")).to_be_visible()
    # Its own ink, not the theme's, which would be white on white in a dark one.
    expect(fallback.get_by_text("('to', 4)")).to_have_css("color", "rgb(31, 35, 40)")
    fallback.get_by_text("DAG", exact=True).click()
    picture = fallback.get_by_alt_text("Stages and their steps")
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", 498)

    expect(lab.output(2)).to_contain_text("<script>window.broken = 1</script>")
    assert lab.page.evaluate("window.broken") is None


def test_a_node_and_its_line_highlight_each_other(lab, reopen, cells):
    output = reopen(cells.card(WORD_COUNT))
    output.get_by_role("tab", name="DAG").click()
    output.locator("g", has_text="flatMap").hover()
    expect(lab.cell(0).locator(".eg-lit-line")).to_contain_text("words = lines.flatMap")
    lab.cell(0).locator(".cm-line", has_text="counts = pairs").hover()
    expect(output.locator("g[data-lit]")).to_contain_text("reduceByKey")
    expect(lab.cell(0).locator(".eg-lit-line")).to_have_count(0)


def test_the_notebook_leaves_the_cards_keys_alone(lab, reopen, cells):
    card = cells.card(WORD_COUNT, records=0)
    output = reopen(card, card)
    output.locator(".eg-summary").click()
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        lab.page.keyboard.press(key)
    expect(output.get_by_role("tab", name="Shuffle")).to_be_focused()
    for key in ("Shift+Tab", "Enter"):
        lab.page.keyboard.press(key)
    expect(output.get_by_role("tab")).to_have_count(0)


def test_an_update_keeps_the_readers_tab(lab, reopen, cells):
    output = reopen(cells.card(WORD_COUNT))
    output.get_by_role("tab", name="Timeline").click()
    update = cells.card("sc.range(3).count()")
    lab.page.evaluate(
        f"data => {MODEL}.outputs.set(0, {{output_type: 'display_data', data, metadata: {{}}}})", update
    )
    expect(output.locator(".eg-title")).to_have_text("count()")
    expect(output.get_by_role("tab", name="Timeline")).to_have_attribute("aria-selected", "true")
