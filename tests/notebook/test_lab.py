"""One `emberglass lab`, used in Chromium. Tasks wait for files, so nothing here depends on time."""

import re

import pytest
from playwright.sync_api import expect

from support.lab import Lab, running_lab, running_server, write_notebook

pytestmark = pytest.mark.browser

GATED = """import os, time
def gated(name):
    def wait(index, records):
        while not os.path.exists(f"{name}-{index}"):
            time.sleep(0.01)
        print("passed", index)
        return records
    return sc.range(4, numSlices=2).mapPartitionsWithIndex(wait)
"""


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), "--master=local[2]", course=True) as lab:
        lab.visit("")
        expect(lab.page.locator(".jp-NotebookPanel")).to_contain_text("Spark")
        lab.first_page = lab.page.url
        lab.command("emberglass:show-panel")
        yield lab


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    assert [error for error in shared_lab.errors if "extensions/emberglass" in (error.stack or "")] == []


def card(lab, index):
    return lab.output(index).locator(".eg-card")


def open_gates(lab, *names):
    for name in names:
        (lab.folder / name).touch()


def test_lab_opens_on_the_course_and_the_launcher_leads_back_to_it(lab):
    assert re.match(r"http://127\.0\.0\.1:\d+/lab/tree/00-start-here.ipynb", lab.first_page)
    lab.command("launcher:create")
    lab.page.locator(".jp-LauncherCard:visible", has_text="Spark course").click()
    lab.page.wait_for_function("window.jupyterapp.shell.currentWidget.title.label === '00-start-here.ipynb'")


def test_the_panel_cancels_a_query_and_drops_a_cached_dataframe_but_not_under_one(lab):
    gated_query = """import os, time
from pyspark.sql.functions import udf
@udf
def wait(n):
    while not os.path.exists("query-gate"):
        time.sleep(0.01)
len(frame.select(wait("id")).collect())"""
    cells = [
        "frame = spark.range(0, 8, 1, 2).cache()\nframe.count()",
        gated_query,
        "frame.storageLevel.useMemory",
    ]
    lab.open_notebook("frames.ipynb", cells)
    panel, status = lab.page.locator("#emberglass-panel"), lab.page.locator(".eg-statusbar")
    frames = panel.get_by_role("region", name="Cached DataFrames")
    lab.run_cell(0)
    expect(frames).to_contain_text("8 rows in 2 partitions")
    expect(status).to_have_text("Spark: 2 workers, 1 cached DataFrame")

    lab.start_cell(1)
    expect(status).to_have_text("Spark: running a query")
    panel.get_by_role("button", name="Unpersist frame").click()
    expect(panel.get_by_role("alert")).to_contain_text("when the query ends")
    panel.get_by_role("button", name="Cancel what is running").click()
    lab.finish()
    assert "cancelled" in lab.outputs(1)[-1]["evalue"]
    expect(card(lab, 1)).to_have_attribute("data-status", "cancelled")
    listed = panel.get_by_role("region", name="Jobs and queries").get_by_role("button")
    expect(listed.first).to_have_text(re.compile(r"collect\(\)query \d+ · cell 2cancelled"))
    listed.last.click()
    expect(lab.cell(0)).to_have_class(re.compile("jp-mod-active"))

    open_gates(lab, "query-gate")
    lab.run_cell(1)
    assert lab.outputs(1)[-1]["data"]["text/plain"] == "8"

    panel.get_by_role("button", name="Unpersist frame").click()
    expect(frames).to_have_count(0)
    lab.run_cell(2)
    assert lab.outputs(2)[-1]["data"]["text/plain"] == "False"
    lab.close_notebook()


def test_the_card_the_panel_and_their_buttons_work_while_the_cell_runs(lab):
    cells = [
        GATED + "kept = sc.range(8).cache()\nkept.count()",
        "gated('a').count()",
        "gated('never').collect()",
    ]
    lab.open_notebook("live.ipynb", cells)
    panel, status = lab.page.locator("#emberglass-panel"), lab.page.locator(".eg-statusbar")
    expect(status).to_have_text("Spark: not running")
    lab.run_cell(0)
    expect(status).to_have_text("Spark: 2 workers, 1 cached RDD")

    lab.start_cell(1)
    expect(card(lab, 1)).to_contain_text("0 of 2 tasks")
    panel.get_by_role("button", name="Kill worker 1").click()
    expect(card(lab, 1)).to_contain_text("1 worker lost")
    expect(panel.get_by_role("region", name="Workers")).to_contain_text("Worker 3")
    open_gates(lab, "a-0")
    expect(card(lab, 1)).to_contain_text("1 of 2 tasks")
    expect(card(lab, 1)).to_have_attribute("data-status", "running")
    expect(status).to_have_text("Spark: count() 1 of 2 tasks")
    open_gates(lab, "a-1")
    lab.finish()
    expect(card(lab, 1)).to_have_attribute("data-status", "succeeded")
    expect(lab.output(1)).to_contain_text("passed 1")
    assert lab.outputs(1)[-1]["data"]["text/plain"] == "4"

    lab.start_cell(2)
    expect(card(lab, 2)).to_have_attribute("data-status", "running")
    panel.get_by_role("button", name="Cancel what is running").click()
    lab.finish()
    expect(card(lab, 2)).to_have_attribute("data-status", "cancelled")

    lab.run_cell(0)
    expect(panel.get_by_role("region", name="Cached RDDs")).to_contain_text("2 of 2 partitions")
    panel.get_by_role("button", name="Unpersist kept").last.click()
    expect(panel.get_by_role("region", name="Cached RDDs")).not_to_contain_text("2 of 2 partitions")

    panel.get_by_role("button", name=re.compile("job 1 ")).click()
    expect(lab.cell(1)).to_have_class(re.compile("jp-mod-active"))


def test_two_notebooks_keep_their_own_cards_and_the_panel_follows_the_one_in_front(lab):
    panel = lab.page.locator("#emberglass-panel")
    lab.open_notebook("first.ipynb", [GATED + "gated('b').sum()"])
    lab.start_cell(0)
    expect(card(lab, 0)).to_have_attribute("data-status", "running")

    # As downloaded: it names a kernel that this machine does not have.
    cells = [
        "%spark start --master local[1]\nsc.range(3).count()",
        "from pyspark import SparkContext\nsc = SparkContext('local[1]')\nsc.range(3).first()",
        "sc.range(3).map(lambda n: 1 / n).collect()",
        "sc.range(3).max()",
    ]
    write_notebook(lab.folder / "second.ipynb", cells, kernel="conda-env-bigdata-py")
    lab.open_notebook("second.ipynb")
    lab.run_all()
    for index, (title, status) in enumerate(
        [("count", "succeeded"), ("first", "succeeded"), ("collect", "failed")]
    ):
        expect(card(lab, index)).to_contain_text(f"{title}()")
        expect(card(lab, index)).to_have_attribute("data-status", status)
    assert lab.outputs(3) == []
    expect(panel).to_contain_text("local[1]")

    open_gates(lab, "b-0", "b-1")
    lab.close_notebook()
    lab.open_notebook("first.ipynb")
    expect(card(lab, 0)).to_have_attribute("data-status", "succeeded")
    expect(card(lab, 0)).to_contain_text("sum()")
    expect(panel).to_contain_text("local[2]")
    lab.close_notebook()


def test_the_widgets_answer_their_controls(lab):
    cells = [
        "import emberglass\nemberglass.explore(sc.range(100).map(lambda n: f'r{n}'))",
        "emberglass.playground(lambda sc, partitions: sc.range(10, numSlices=partitions).sum())",
        "import ipywidgets\nout = ipywidgets.Output()\nwith out:\n    sc.range(3).count()\nout",
    ]
    lab.open_notebook("widgets.ipynb", cells)
    lab.run_all()
    lab.output(0).get_by_role("button", name="Next").click()
    expect(card(lab, 0)).to_contain_text("'r20'")

    workers = lab.output(1).locator(".widget-readout").nth(1)
    workers.fill("1")
    workers.press("Enter")
    expect(lab.output(1).locator("table").first.locator("tbody tr")).to_have_count(2)
    expect(card(lab, 1)).to_have_count(1)
    expect(lab.page.locator("#emberglass-panel")).to_contain_text("local[1]")

    expect(card(lab, 2)).to_have_attribute("data-status", "succeeded")
    lab.close_notebook()


def test_notebook_7_has_the_cards_and_the_panel_finds_a_running_kernel(lab):
    lab.open_notebook("seven.ipynb", [GATED + "sc.range(3).count()", "gated('never').count()"])
    lab.run_cell(0)
    lab.save()
    lab.visit("notebooks/seven.ipynb")
    lab.wait_for_kernel()
    lab.command("emberglass:show-panel")
    panel = lab.page.locator("#emberglass-panel")
    expect(panel.get_by_role("region", name="Jobs and queries")).to_contain_text("count()")
    lab.start_cell(1)
    expect(card(lab, 1)).to_have_attribute("data-status", "running")
    panel.get_by_role("button", name="Cancel what is running").click()
    expect(card(lab, 1)).to_have_attribute("data-status", "cancelled")


def test_a_server_without_the_course_copies_it_on_request(lab, tmp_path):
    with running_server(tmp_path) as (url, token):
        other = Lab(tmp_path, url, token, lab.page)
        other.visit()
        other.page.locator(".jp-LauncherCard:visible", has_text="Spark course").click()
        expect(other.page.get_by_role("tab", name="00-start-here.ipynb")).to_be_visible()
        other.page.goto("about:blank")
    assert (tmp_path / "emberglass-course/00-start-here.ipynb").exists()
