"""The worker's main loop: read a message, do what it says, report."""

import gc
import os
import pickle
import sys
import threading
import warnings
from typing import IO, Any

from emberglass_engine import attach
from emberglass_engine.serializer import read_frame, write_frame
from emberglass_engine.shuffle import plan  # noqa: F401 - so that no task's time goes to importing it
from emberglass_engine.worker import interrupts, state
from emberglass_engine.worker.block_store import BlockStore
from emberglass_engine.worker.imports import Imports
from emberglass_engine.worker.memory import Memory
from emberglass_engine.worker.output import TaskOutput, show_warning
from emberglass_engine.worker.protocol import (
    DropBlocks,
    DropBroadcast,
    Printed,
    Ready,
    StageSetup,
    TaskReport,
    TaskSpec,
    WorkerSetup,
)
from emberglass_engine.worker.task import Task

# An iterator calls its parent's, all the way up a long lineage. But under a limit that is always high,
# a function that recurses without end can crash the process instead of raising an error.
_RECURSION_LIMIT, _FRAMES_PER_STEP = 2000, 9
# Tasks make millions of objects and few cycles; at the usual rate, collecting takes a third of the time.
_BYTES_PER_UNCOLLECTED_OBJECT = 1000


class Executor:
    def __init__(self, inbox: IO[bytes], outbox: IO[bytes]) -> None:
        self._inbox, self._outbox = inbox, outbox
        self._send_lock = threading.Lock()
        self.setup: WorkerSetup = self._receive()
        self.blocks = BlockStore(self.setup.folder, self.setup.cache_budget)
        self.memory = Memory(self.setup.memory)
        self._imports = Imports()
        self._output = TaskOutput(self._print)
        self._sharing = False
        gc.set_threshold(self.setup.memory // _BYTES_PER_UNCOLLECTED_OBJECT + 1, 50, 100)
        state.files_folder = self.setup.files_folder

    def serve(self) -> None:
        sys.stdout = sys.stderr = self._output
        warnings.showwarning = show_warning
        self._send(Ready(os.getpid()))
        while True:
            match self._receive():
                case StageSetup() as stage:
                    self._imports.before_stage(stage.environment)
                    needed = _RECURSION_LIMIT + _FRAMES_PER_STEP * stage.steps
                    sys.setrecursionlimit(max(needed, sys.getrecursionlimit()))
                    rdds, shuffle = pickle.loads(stage.lineage)
                case TaskSpec() as spec:
                    self._send(self._run(Task(spec, stage, self), rdds[-1], shuffle))
                    self._imports.after_task()
                    # Its functions form cycles, which would keep each task's copy of a large variable.
                    gc.collect(1)
                case DropBlocks(rdd_id, partition):
                    self.blocks.drop((rdd_id, partition))
                case DropBroadcast(path):
                    state.broadcasts.pop(path, None)

    def _run(self, task: Task, rdd: Any, shuffle: Any) -> TaskReport:
        state.task = task
        # Forget which warnings were shown, so that each task's appear in its own cell.
        with warnings.catch_warnings():
            report = _profiled(task, rdd, shuffle) if task.stage.profile else task.run(rdd, shuffle)
        unprinted = self._output.end_task()
        state.task = None
        # A task is full of cycles, and holds the last of its records.
        vars(task).clear()
        return report._replace(unprinted_lines=unprinted) if unprinted else report

    def share_blocks(self) -> None:
        if not self._sharing:
            from emberglass_engine.worker.block_transfer import serve_blocks

            with interrupts.uninterrupted():
                serve_blocks(self.blocks, self.setup.address)
                self._sharing = True

    def notice(self, text: str) -> None:
        self._print(text, notice=True)

    def _print(self, text: str, notice: bool = False) -> None:
        if task := state.task:
            with interrupts.uninterrupted():
                self._send(Printed(task.spec.id, text, notice))

    def _receive(self) -> Any:
        return pickle.loads(read_frame(self._inbox))

    def _send(self, message: object) -> None:
        with self._send_lock:
            write_frame(self._outbox, pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            self._outbox.flush()


def _profiled(task: Task, rdd: Any, shuffle: Any) -> TaskReport:
    import cProfile

    profiler = cProfile.Profile()
    report = profiler.runcall(task.run, rdd, shuffle)
    profiler.create_stats()
    return report._replace(profile=pickle.dumps(profiler.stats))


def _disconnect(*pipes: IO[bytes]) -> None:
    """For a task's forked child, which would garble the worker's messages, and hide its death."""
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    with open(os.devnull, "r+b") as nowhere:
        for pipe in pipes:
            os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


def main() -> None:
    # The pipes move off the standard streams, where native code or a child process would write into them.
    inbox, outbox = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: _disconnect(inbox, outbox))
    interrupts.listen()
    attach.activate("embedded")
    gc.freeze()
    try:
        Executor(inbox, outbox).serve()
    except (EOFError, BrokenPipeError):
        os._exit(0)  # the driver has gone
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
