"""Cleans up after a driver that could not, because it was killed.

The janitor is a tiny process that does nothing but read a pipe from the driver. However the driver ends,
the pipe closes, and the janitor kills the workers and deletes the scratch folders. A thread in each
worker could not do this, since native code can keep a thread from ever running.
"""

import os
import signal
import sys


def kill_process_group(pid: int) -> None:
    """A task's own children, such as those of pipe(), go with their worker."""
    try:
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)
    except OSError:
        pass


def remove_folder(folder: str) -> None:
    import shutil
    import time

    # A process that is still dying may add a file while the folder is being emptied.
    for _ in range(50):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.lexists(folder):
            return
        time.sleep(0.02)


def _main() -> None:
    chores: dict[str, None] = {}
    for line in sys.stdin:
        if line[0] == "+":
            chores[line[1:-1]] = None
        else:
            chores.pop(line[1:-1], None)
    for chore in chores:
        if chore[0] == "p":
            kill_process_group(int(chore[1:]))
    for chore in chores:
        if chore[0] == "f":
            remove_folder(os.fsdecode(bytes.fromhex(chore[1:])))


if __name__ == "__main__":
    _main()
