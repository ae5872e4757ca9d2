import json
import os
import subprocess
import sys
from itertools import pairwise

import nbformat
import pytest
from nbclient import NotebookClient

from emberglass.views import MIME

GATED = """
import os, time
def gated(name):
    def wait(index, records):
        while index and not os.path.exists(name):
            time.sleep(0.01)
        return records
    return sc.range(4, numSlices=2).mapPartitionsWithIndex(wait)
"""


def facts(card):
    return " ".join(card["facts"])


def test_a_cell_with_many_jobs_gets_one_card_before_its_prints(kernel):
    ran = kernel.run("for n in range(3):\n    print(sc.range(n).count())")
    assert ran.outputs[0][0] == "display_data"
    [card] = ran.cards
    assert card["status"] == "succeeded" and "3 jobs" in facts(card)
    assert kernel.run("1 + 1").cards == []


def test_the_card_changes_while_the_cell_runs(kernel):
    ran = kernel.start(GATED + "gated('open-1').count()")
    kernel.wait_until(lambda: ran.cards and "1 of 2 tasks" in facts(ran.cards[0]))
    assert ran.cards[0]["status"] == "running"
    (kernel.folder / "open-1").touch()
    assert kernel.finish(ran).cards[0]["status"] == "succeeded"


def test_a_loop_of_jobs_is_painted_at_most_ten_times_a_second(kernel):
    ran = kernel.run("for _ in range(500):\n    sc.range(1, numSlices=1).count()")
    painted = [message["header"]["date"] for message in ran.messages if "display" in message["msg_type"]]
    # The last paint does not wait.
    assert all((later - earlier).total_seconds() >= 0.1 for earlier, later in pairwise(painted[:-1]))
    assert "500 jobs" in facts(ran.cards[0])
    assert len(json.dumps(ran.outputs)) < 500_000


def test_a_card_runs_nothing_twice(kernel):
    kernel.run(
        "seen = sc.accumulator(0)\n"
        "def note(n):\n    seen.add(1)\n"
        "    with open('calls', 'a') as file:\n        file.write('x')\n    return n\n"
        "numbers = sc.range(6, numSlices=2).map(note)\n"
        "before = emberglass.recording(); jobs = before.__enter__()"
    )
    for lazy in ("numbers", "%dag numbers", "%%spark\ndoubled = numbers.map(lambda n: 2 * n)"):
        [plan] = kernel.run(lazy).cards
        assert plan["status"] == "plan"
    assert not (kernel.folder / "calls").exists()

    for cell in ("numbers.count()", "%%spark\nnumbers.count()", "%%time\nnumbers.count()", "%spark jobs"):
        kernel.run(cell)
    assert kernel.evaluate("before.__exit__(None, None, None); seen.value, len(jobs)") == (18, 3)
    assert (kernel.folder / "calls").read_text() == "x" * 18

    assert len(kernel.run("%glom numbers").cards) == 1
    assert kernel.evaluate("seen.value") == 18


def test_only_the_full_card_holds_records(kernel):
    kernel.run("secrets = sc.parallelize(['hunter' + '2'])")
    assert "hunter2" not in json.dumps([m["content"] for m in kernel.run("secrets.count()").messages])
    assert "hunter2" not in json.dumps(kernel.run("%%spark --records 0\nsecrets.count()").cards)
    assert "hunter2" in json.dumps(kernel.run("%%spark\nsecrets.count()").cards)


def test_cards_can_be_switched_off(kernel):
    kernel.run("%spark cards off")
    assert kernel.run("sc.range(3).count()").cards == kernel.run("sc.range(3)").cards == []
    assert len(kernel.run("%%spark\nsc.range(3).count()").cards) == 1
    kernel.run("%spark cards on")
    assert len(kernel.run("sc.range(3).count()").cards) == 1


def test_jobs_of_a_cells_threads_share_its_card(kernel):
    kernel.run("from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(2)")
    # The second cell uses threads that the first one started.
    for _ in range(2):
        ran = kernel.run(f"list(pool.map(lambda n: sc.range(n).count(), range(4)))  # {_}")
        assert ["4 jobs" in facts(card) for card in ran.cards] == [True]


def test_a_background_job_stays_with_the_cell_that_started_it(kernel):
    first = kernel.run(
        GATED + "import threading\ngo = threading.Event()\n"
        "thread = threading.Thread(target=lambda: go.wait() and gated('open-2').collect())\nthread.start()"
    )
    second = kernel.run("go.set(); open('open-2', 'w').close(); thread.join(); sc.range(3).count()")
    kernel.wait_until(lambda: first.cards and first.cards[0]["status"] == "succeeded")
    assert [card["title"] for card in first.cards] == ["collect()"]
    assert [card["title"] for card in second.cards] == ["count()"]


def test_a_cell_that_clears_its_output_still_ends_with_one_card(kernel):
    ran = kernel.run(
        "from IPython.display import clear_output\n"
        "for n in range(3):\n    sc.range(n).count()\n    clear_output()"
    )
    assert ["3 jobs" in facts(card) for card in ran.cards] == [True]


def test_a_captured_cell_shows_nothing_and_a_nested_one_shares_the_card(kernel):
    assert kernel.run("%%capture\nsc.range(3).count()").outputs == []
    ran = kernel.run("run = get_ipython().run_cell\nrun('sc.range(1).count()'); run(''); sc.range(2).count()")
    assert ["2 jobs" in facts(card) for card in ran.cards] == [True]


def test_an_interrupt_settles_the_card(kernel):
    ran = kernel.start(GATED + "gated('never').count()")
    kernel.wait_until(lambda: ran.cards and "1 of 2 tasks" in facts(ran.cards[0]))
    kernel.manager.interrupt_kernel()
    kernel.finish(ran)
    kernel.wait_until(lambda: ran.cards[0]["status"] == "cancelled")
    assert "KeyboardInterrupt" in ran.error and "emberglass" not in ran.error


def test_a_headless_run_puts_each_card_under_its_own_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = {
        "%load_ext emberglass\n%spark start --master local[1]\nsc.range(3).count()": [
            ("count()", "succeeded")
        ],
        "sc.range(3).map(lambda n: 1 / n).collect()": [("collect()", "failed")],
        "x = 1": [],
        "%spark stop\nsc.range(3).sum()": [("sum()", "succeeded")],
        "%%spark\nsc.range(3).first()": [("first()", "succeeded")],
    }
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
    NotebookClient(notebook, kernel_name="python3", allow_errors=True).execute(cwd=str(tmp_path))
    for cell in notebook.cells:
        cards = [output.data[MIME] for output in cell.outputs if MIME in output.get("data", {})]
        assert [(card["title"], card["status"]) for card in cards] == cells[cell.source]


def test_terminal_ipython_prints_each_card_once_as_text(tmp_path):
    typed = "%spark start --master local[1]\nsc.range(3).count()\n"
    typed += "%glom sc.parallelize(['ember'])\n%dag sc.range(1)\n"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "IPython",
            "--ext=emberglass",
            "--simple-prompt",
            "--no-banner",
            "--no-confirm-exit",
        ],
        input=typed,
        capture_output=True,
        text=True,
        env=os.environ | {"IPYTHONDIR": str(tmp_path)},
    )
    assert done.stdout.count("1 stage · 1 task") == 1, done.stdout + done.stderr
    assert "'ember'" in done.stdout and "nothing has run" in done.stdout
    assert "[Emberglass card]" not in done.stdout


@pytest.mark.parametrize("magic", ["", "%%spark\n", "%%time\n", "%%time\n%%spark\n", "%%spark\n\n\n"])
def test_jobs_and_errors_name_the_line_that_the_editor_shows(kernel, magic):
    ran = kernel.attempt(f"{magic}numbers = sc.range(3)\nnumbers.count()\n{{}}['missing']")
    above = magic.count("\n")
    assert kernel.evaluate("emberglass.last_job().site[1:]") == (above + 2, "numbers.count()")
    assert f"--> {above + 3} {{}}['missing']" in ran.error
    assert ran.error.count("Cell In[") == 1 and "File " not in ran.error
