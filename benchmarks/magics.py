"""Times every magic and view at three sizes: in a real kernel, and until Chromium has painted the card."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.magic_cases import CASES, Case

_START = "import emberglass\n%spark start --master local[2]"
# A query's plans and measurements reach its card after the cell has ended.
_LATE = ("The plan is on its way", "measuring…")

# Runs the first cell. A change is on the screen once the frame after it has been drawn.
_RUN_AND_PAINT = """async () => {
    const app = window.jupyterapp, cell = app.shell.currentWidget.content.widgets[0];
    const appears = test => new Promise(resolve => {
        const observer = new MutationObserver(() => check());
        const check = () => test() && (observer.disconnect(), resolve());
        observer.observe(cell.node, {childList: true, subtree: true, attributes: true});
        check();
    });
    const drawn = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    cell.model.clearExecution();
    await drawn();
    const began = performance.now(), since = () => performance.now() - began;
    const first = appears(() => cell.node.querySelector(".eg-card")).then(drawn).then(since);
    await app.commands.execute("notebook:run-cell");
    if (cell.model.outputs.toJSON().some(output => output.output_type === "error")) throw Error("It failed.");
    await appears(() => !cell.node.querySelector(".eg-card[data-status=running]"));
    const last = await drawn().then(since);
    return [await first, last];
}"""
_NOTEBOOK = "window.jupyterapp.shell.currentWidget"
_SET_CELL = f"source => {_NOTEBOOK}.content.widgets[0].model.sharedModel.setSource(source)"
_RUN_UNSEEN = f"""code => {_NOTEBOOK}.sessionContext.session.kernel.requestExecute({{code}}).done
    .then(reply => {{ if (reply.content.status !== "ok") throw Error(reply.content.evalue) }})"""


def measure(folder: Path, rounds: int) -> None:
    # The tests' own kernel and JupyterLab, so that both are driven one way.
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    with import_module("support.kernel").running_kernel(folder) as kernel:
        kernel.run(_START)
        _table("kernel: ms / bytes of output", CASES, partial(_in_kernel, kernel), rounds)
    if not shutil.which("chromium"):
        print("\nThe time to a painted card needs `chromium` on the PATH.")
        return
    with import_module("support.lab").running_lab(folder) as lab:
        lab.open_notebook("paint.ipynb", [""])
        lab.page.evaluate(_RUN_UNSEEN, _START)
        cases = [case for case in CASES if case.in_browser]
        _table("Chromium: ms to the finished card / to the first", cases, partial(_in_page, lab.page), rounds)


def _table(
    legend: str, cases: Sequence[Case], time_it: Callable[[Case, int, int], tuple[float, float]], rounds: int
) -> None:
    """Growth is the time at ten times the large size, over the time at the large size."""
    print(f"\n| {legend} | N | small | large | 10 times that | growth |\n|---|---|--:|--:|--:|--:|")
    for case in cases:
        time_it(case, case.small, 1)  # pays for imports
        results = [time_it(case, size, rounds) for size in case.sizes]
        sizes = f"{'; '.join(f'{size:,}' for size in case.sizes)} {case.unit}"
        figures = " | ".join(f"{milliseconds:,.0f} / {other:,.0f}" for milliseconds, other in results)
        print(f"| {case.name} | {sizes} | {figures} | {results[2][0] / results[1][0]:.1f} |", flush=True)


def _preparation(case: Case, size: int) -> list[str]:
    """Fresh RDDs and jobs for each round, since cards remember what they worked out about old ones."""
    return [f"N = {size}; rdd = df = kept = found = None", case.before]


def _in_kernel(kernel: Any, case: Case, size: int, rounds: int) -> tuple[float, float]:
    """Until the cell has ended, and the size of its output as a notebook keeps it."""
    times = []
    for _ in range(rounds):
        for code in _preparation(case, size):
            kernel.run(code)
        began = time.perf_counter()
        ran = kernel.run(case.cell)
        times.append(time.perf_counter() - began)

    def saved() -> str:
        return json.dumps([content for _, content in ran.outputs], ensure_ascii=False)

    kernel.wait_until(lambda: not any(words in saved() for words in _LATE))
    return median(times) * 1000, len(saved().encode())


def _in_page(page: Any, case: Case, size: int, rounds: int) -> tuple[float, float]:
    page.evaluate(_SET_CELL, case.cell)
    runs = []
    for _ in range(rounds):
        for code in _preparation(case, size):
            page.evaluate(_RUN_UNSEEN, code)
        runs.append(page.evaluate(_RUN_AND_PAINT))
    return median(last for _, last in runs), median(first for first, _ in runs)
