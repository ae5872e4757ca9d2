"""What a real kernel adds: the automatic card, `%%spark` with its records, and memory when idle."""

import time
from pathlib import Path
from statistics import median
from typing import Any

from jupyter_client.manager import start_new_kernel

from benchmarks import large
from benchmarks.race import ENVIRONMENT, median_ratio, tree_megabytes

_SETUP = """
import cloudpickle, emberglass, pyspark
from benchmarks import classroom, large
cloudpickle.register_pickle_by_value(classroom)
cloudpickle.register_pickle_by_value(large)
sc = pyspark.SparkContext("local[2]")
"""
CELLS = {
    "reduceByKey, 20 records": "classroom.WORKLOADS[3].spark(sc);",
    "word count, 6M words": "large.word_count(sc);",
    "map, filter, map, sum of 10M": "large.WORKLOADS[1].spark(sc);",
    "join, 1.5M with 50k": "large.join(sc);",
    "1,000 tasks": "sc.range(1_000_000, numSlices=1000).map(lambda x: x + 1).sum();",
    "500 jobs": "for i in range(500): sc.range(20).count()",
}


def _run(client: Any, code: str) -> tuple[float, float | None]:
    """Seconds until the cell ends, and until the first card reaches the front end."""
    started, first_card = time.perf_counter(), []

    def watch(message: dict[str, Any]) -> None:
        if message["msg_type"] == "display_data":
            first_card.append(time.perf_counter() - started)

    reply = client.execute_interactive(code, output_hook=watch, timeout=600)["content"]
    if reply["status"] != "ok":
        raise SystemExit(f"{code}\n{reply}")
    return time.perf_counter() - started, min(first_card, default=None)


def measure(folder: Path, rounds: int) -> None:
    large.write_words(folder)
    manager, client = start_new_kernel(cwd=str(folder), env=ENVIRONMENT)
    try:
        _run(client, "%load_ext emberglass")
        _run(client, _SETUP)
        _run(client, "%%spark\n" + CELLS["reduceByKey, 20 records"])
        idle = tree_megabytes(manager.provisioner.pid)  # type: ignore[union-attr]
        print(
            "\n| notebook | no card, ms | automatic card | %%spark | first card, ms |\n|---|--:|--:|--:|--:|"
        )
        for name, cell in CELLS.items():
            bare, automatic, full = [], [], []
            for _ in range(3 * rounds):
                _run(client, "%spark cards off")
                bare.append(_run(client, cell)[0])
                _run(client, "%spark cards on")
                automatic.append(_run(client, cell))
                full.append(_run(client, "%%spark\n" + cell))
            added = [
                f"{median_ratio([each for each, _ in runs], bare) - 1:+.0%}" for runs in (automatic, full)
            ]
            painted = median(first or float("inf") for _, first in automatic + full)
            print(f"| {name} | {median(bare) * 1000:.1f} | {' | '.join(added)} | {painted * 1000:.0f} |")
        print(f"\nAn idle kernel with two workers, after its first card: {idle:.0f} MB")
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
