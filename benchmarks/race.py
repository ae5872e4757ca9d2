"""Runs a suite's workloads on every contender in turn, since this is the only fair way on a noisy machine."""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks.contender import program_for
from benchmarks.workload import Workload

US, SPARK, PEERS = "emberglass", "pyspark", ("dask", "pysparkling")
ENGINES = (US, SPARK, *PEERS, "plain")
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(Path(__file__).parent.parent),
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "",  # as in an ordinary install
}


def tree_megabytes(pid: int) -> float:
    """Resident memory of a process and all below it."""
    total = 0
    for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


class Contender:
    def __init__(self, engine: str, suite: str, folder: Path) -> None:
        command = [sys.executable, "-m", "benchmarks.contender", engine, suite]
        self.log, self.peak = folder / f"{engine}.log", 0.0
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=ENVIRONMENT,
            )

    def run(self, workload: Workload) -> tuple[float, str]:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(workload.name.encode() + b"\n")
        self._process.stdin.flush()
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{workload.name} failed:\n{self.log.read_text()[-3000:]}")
        seconds, answer = json.loads(line)
        return seconds, answer

    def warm_up(self, workload: Workload) -> None:
        """Memory is sampled in this untimed run, so that sampling slows nobody."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run, workload)
            while not running.done():
                self.peak = max(self.peak, tree_megabytes(self._process.pid))
                wait([running], 0.05)
            running.result()

    def close(self) -> None:
        self._process.communicate()


def race(suite: str, folder: Path, rounds: int, only: str, engines: list[str]) -> None:
    workloads = [each for each in import_module(f"benchmarks.{suite}").WORKLOADS if only in each.name]
    for write in {each.inputs for each in workloads if each.inputs}:
        write(folder)
    engines = [engine for engine in engines if any(program_for(engine, each) for each in workloads)]
    contenders = {engine: Contender(engine, suite, folder) for engine in engines}
    others = [engine for engine in engines if engine != US]
    print(f"\n| {suite} | {US}, ms | {' | '.join(f'{engine}, times ours' for engine in others)} |")
    print("|---" + "|--:" * len(engines) + "|")
    ratios = [_report(each, _turns(each, contenders, rounds), others) for each in workloads]
    means = [statistics.geometric_mean([each[name] for each in ratios if name in each]) for name in others]
    print(f"| geometric mean | | {' | '.join(f'{mean:.2f}' for mean in means)} |")
    print(f"| peak memory, MB | {' | '.join(f'{each.peak:.0f}' for each in contenders.values())} |")
    if best := [min(found) for each in ratios if (found := [each[peer] for peer in PEERS if peer in each])]:
        print(f"\nAgainst the best peer: {statistics.geometric_mean(best):.2f}, at worst {min(best):.2f}")
    for contender in contenders.values():
        contender.close()


def _turns(workload: Workload, contenders: dict[str, Contender], rounds: int) -> dict[str, list[float]]:
    able = {engine: each for engine, each in contenders.items() if program_for(engine, workload)}
    times: dict[str, list[float]] = {engine: [] for engine in able}
    answers = {}
    for contender in able.values():
        contender.warm_up(workload)
    for _ in range(rounds):
        for engine, contender in able.items():
            seconds, answers[engine] = contender.run(workload)
            times[engine].append(seconds)
    for engine in [engine for engine, answer in answers.items() if answer != answers[US]]:
        if engine not in PEERS:
            raise SystemExit(f"{workload.name}: our answer differs from that of {engine}.")
        times[engine] = []  # a peer's time counts only if its answer is right
    return times


def median_ratio(times: list[float], ours: list[float]) -> float:
    return statistics.median(theirs / own for theirs, own in zip(times, ours, strict=True))


def _report(workload: Workload, times: dict[str, list[float]], others: list[str]) -> dict[str, float]:
    ratios = {engine: median_ratio(times[engine], times[US]) for engine in others if times.get(engine)}
    cells = " | ".join(f"{ratios[e]:.2f}" if e in ratios else "wrong" * (e in times) for e in others)
    print(f"| {workload.name} | {statistics.median(times[US]) * 1000:.1f} | {cells} |", flush=True)
    return ratios
