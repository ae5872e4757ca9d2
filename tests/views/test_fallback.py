"""Without the extension: static HTML, text and figures."""

import re
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

from emberglass import views
from emberglass.api import figures
from support.cards import WORD_COUNT, notebook_of, rows_of, saved_size

# What JupyterLab's sanitizer leaves in an untrusted notebook.
KEPT_TAGS = {"div", "details", "summary", "b", "code", "img", "table", "tr", "th", "td"}


def images_in(page):
    sources = [image["src"] for image in page.select("details img")]
    return [ElementTree.fromstring(b64decode(re.sub("^data:image/svg.xml;base64,", "", s))) for s in sources]


def test_nbconvert_keeps_the_records_the_pictures_and_the_sentences(cells):
    html, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook_of(cells.card(WORD_COUNT)))
    page = BeautifulSoup(html, "html.parser")
    assert "('to', 4)" in page.text
    assert "it would have been 16" in page.text
    assert "reduceByKey" in {text for image in images_in(page) for text in image.itertext()}


def test_hostile_records_stay_short_text(hostile):
    page = BeautifulSoup(hostile["text/html"], "html.parser")
    assert {tag.name for tag in page.find_all()} <= KEPT_TAGS
    assert {name for tag in page.find_all() for name in tag.attrs} <= {"style", "open", "alt", "src"}
    assert all(image["src"].startswith("data:") for image in page.find_all("img"))
    assert "<script>window.broken = 1</script>" in page.text
    assert images_in(page)
    records = rows_of(hostile)[0]["boxes"][0]["records"]
    assert "Raises" in records[3]
    assert records[4].startswith(r"\ud800\x00\x1b[31m\n")
    assert saved_size(hostile) < 50_000
    assert "\x1b" not in views.as_text(hostile)


def test_plain_text_is_the_same_for_every_run(cells):
    assert cells.card(WORD_COUNT)["text/plain"] == cells.card("sc.range(3).sum()", records=0)["text/plain"]


def test_a_terminal_gets_the_card_as_text(cells):
    text = views.as_text(cells.card(WORD_COUNT))
    assert "counts = reduceByKey  (line 4, 9 records)" in text
    assert "[1] 4 records: 'that', 'is', 'the', 'question'" in text
    assert "(3 partitions, succeeded): parallelize, flatMap, map => shuffle" in text


def test_cards_import_nothing_heavy():
    program = "import sys, emberglass.views; print({'matplotlib', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_figures_draw_the_measured_numbers(cells):
    jobs = cells(WORD_COUNT)
    sizes, timeline = figures.partition_sizes(jobs), figures.timeline()
    heights = [[bar.get_height() for bar in axes.patches] for axes in sizes.axes]
    assert heights == [[1, 1, 1], [6, 4, 6], [6, 4, 6], [4, 2, 3]]
    assert timeline.axes[0].get_xlim()[1] == pytest.approx(jobs[0].seconds)
    assert len(timeline.axes[0].get_yticks()) == len({task.worker for task in jobs[0].tasks})
    dags = [figures.dag(source) for source in (jobs[0].id, cells.names["counts"])]
    assert all({"reduceByKey", "counts"} <= {text.get_text() for text in dag.axes[0].texts} for dag in dags)
    speedup = figures.speedup({4: 2.5, 1: 8, 2: 4})
    assert [list(line.get_ydata()) for line in speedup.axes[0].lines] == [[1, 2, 4], [1, 2, 3.2]]
    assert all(figure._repr_png_().startswith(b"\x89PNG") for figure in (sizes, timeline, dags[0], speedup))


def test_many_partitions_are_drawn_as_one_outline(cells):
    [axes] = figures.partition_sizes(cells("sc.parallelize(range(30), 20).count()")).axes
    [outline] = axes.patches
    assert list(outline.get_data().values) == [1, 2] * 10


def test_figures_say_what_is_missing():
    with pytest.raises(ValueError, match="got no job"):
        figures.timeline([])
    with pytest.raises(ValueError, match="two or more worker counts"):
        figures.speedup({1: 3.0})
