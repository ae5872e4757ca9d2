"""Runs a partition through an outside program, a line per record."""

import shlex
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from emberglass_engine.worker.blame import Explained


def pipe(command: str, environment: dict[str, str], check: bool, records: Iterator[Any]) -> Iterator[str]:
    try:
        process = subprocess.Popen(
            shlex.split(command), env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
    except OSError as error:
        raise Explained(f"pipe() cannot run {command!r}: {error.strerror}.") from None
    stdin, stdout = process.stdin, process.stdout
    assert stdin and stdout
    errors: list[BaseException] = []

    def feed() -> None:
        try:
            # A program such as `head` may stop reading.
            with suppress(BrokenPipeError), stdin:
                for record in records:
                    stdin.write(str(record).rstrip("\n").encode() + b"\n")
        except BaseException as error:
            errors.append(error)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    try:
        yield from (line.rstrip(b"\n").decode() for line in stdout)
        process.wait()
    finally:
        process.kill()
        process.wait()
        stdout.close()
        feeder.join()
    if errors:
        raise errors[0]
    if check and process.returncode:
        raise Explained(f"The piped command {command!r} exited with code {process.returncode}.")
