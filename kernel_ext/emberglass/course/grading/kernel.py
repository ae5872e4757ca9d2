"""A kernel for one submission. Nothing reads its output, so a flood of it costs no memory."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty
from typing import Any, NamedTuple

from jupyter_client.manager import KernelManager

from emberglass.cli.kernels import kernel_manager
from emberglass.course.grading import marking

START_SECONDS = 120
# How long code gets to give way to an interrupt.
GRACE_SECONDS = 10


class KernelLost(Exception):
    """Nothing more can run in it."""


class Limits(NamedTuple):
    cell: float  # seconds, for a cell or a check
    submission: float


class Kernel:
    def __init__(self, manager: KernelManager, client: Any, limits: Limits) -> None:
        self._manager, self._client, self._limits = manager, client, limits
        if not self._reply(client.kernel_info(), START_SECONDS):
            raise KernelLost("the kernel did not start")
        self._deadline = time.monotonic() + limits.submission

    def run(self, code: str) -> str | None:
        """What went wrong, if anything did."""
        left = self._deadline - time.monotonic()
        request = self._client.execute(code, allow_stdin=False, stop_on_error=False)
        if reply := self._reply(request, min(left, self._limits.cell)):
            return None if reply["status"] == "ok" else f"{reply.get('ename')}: {reply.get('evalue')}"
        if left <= self._limits.cell:
            raise KernelLost(f"out of time after {self._limits.submission:g} s")
        self._manager.interrupt_kernel()
        if not self._reply(request, GRACE_SECONDS):
            raise KernelLost(f"a cell ran for over {self._limits.cell:g} s and could not be interrupted")
        return f"stopped after {self._limits.cell:g} s"

    def _reply(self, request: str, seconds: float) -> dict[str, Any] | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                message = self._client.get_shell_msg(timeout=0.2)
            except Empty:
                if not self._manager.is_alive():
                    raise KernelLost("the kernel died") from None
                continue
            if message["parent_header"].get("msg_id") == request:
                return dict(message["content"])
        return None


@contextmanager
def running_kernel(folder: Path, private: Path, limits: Limits) -> Iterator[Kernel]:
    """It works in `folder`. Its connection file, IPython's history and temporary files go in `private`."""
    manager = kernel_manager(KernelManager, connection_file=str(private / "kernel.json"), ip="127.0.0.1")
    manager.start_kernel(
        extra_arguments=[f"--ext={marking.__name__}"],
        cwd=str(folder),
        env=os.environ | {"IPYTHONDIR": str(private / "ipython"), "TMPDIR": str(private)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    client = manager.client()
    try:
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        yield Kernel(manager, client, limits)
    finally:
        client.shell_channel.stop()
        manager.shutdown_kernel(now=True)
