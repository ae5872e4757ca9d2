"""Starts child processes that the user's Ctrl-C does not reach, and that do not outlive the driver."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from emberglass_engine.cluster import janitor


def start_python(
    arguments: list[str], environment: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            if pipe:
                pipe.close()


class Janitor:
    """The driver's end of `janitor`. A chore is a process group to kill, or a folder to delete."""

    def __init__(self) -> None:
        self._process = start_python(["-I", "-S", janitor.__file__])

    def watch(self, chore: int | Path) -> None:
        self._tell("+", chore)

    def forget(self, chore: int | Path) -> None:
        self._tell("-", chore)

    def dismiss(self) -> None:
        """For when the driver has done the chores itself."""
        self._process.kill()
        self._process.wait()
        close_pipes(self._process)

    def _tell(self, sign: str, chore: int | Path) -> None:
        assert self._process.stdin
        text = f"p{chore}" if isinstance(chore, int) else f"f{os.fsencode(chore).hex()}"
        with suppress(OSError, ValueError):
            os.write(self._process.stdin.fileno(), f"{sign}{text}\n".encode())
