"""Reads the event log of any Spark application into job records, as a stream and with no Java."""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import cast

from emberglass_engine import events
from emberglass_engine.apache.decompression import Damaged, chunks
from emberglass_engine.apache.translator import Translator
from emberglass_engine.history import History
from emberglass_engine.record import JobRecord

Entry = Path | zipfile.Path

_PART = re.compile(r"events_(\d+)_")  # of a rolling log
_OPENING = re.compile(r'\s*\{\s*"Event"\s*:')
_LONGEST_LINE = 1 << 28


class EventLogError(Exception):
    """The path holds no event log that can be read."""


@dataclass
class Application:
    name: str = "Spark application"
    spark_version: str | None = None
    jobs: list[JobRecord] = field(default_factory=list)
    finished: bool = False  # the log goes on to the application's end
    unreadable_events: int = 0
    missing_parts: bool = False  # of a rolling log


def read_event_log(path: str | Path) -> Application:
    """`path` is a log file, a rolling log's folder, or the zip file that the history server gives."""
    path, history, application = Path(path), History(bounded=False), Application()
    translate = Translator(history)
    history.job_started.subscribe(application.jobs.append)
    # A compacted log may not say that its application started.
    history(events.ContextStarted(0.0, "spark", "unknown", application.name, None, None))
    try:
        parts = _parts(zipfile.Path(path) if path.suffix == ".zip" else path)
        numbers = [int(found[1]) for part in parts if (found := _PART.match(part.name))]
        first = numbers[0] if numbers and parts[0].name.endswith(".compact") else 1
        application.missing_parts = numbers != list(range(first, first + len(numbers)))
        for part in parts:
            _read_part(part, translate, application)
    except OSError as error:
        raise EventLogError(f"cannot read {error.filename or path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error):
        raise EventLogError(f"{path} is not a whole zip file. Download it again.") from None
    application.name = history.context.app_name if history.context else application.name
    for job in application.jobs:
        job.end = translate.time if job.end is None else job.end  # it stays "running", as the log left it
    return application


def _parts(entry: Entry) -> list[Entry]:
    """The files to read, in order."""
    if not entry.is_dir():
        return [entry]
    inside: list[Entry] = [
        each for each in entry.iterdir() if not each.name.startswith((".", "appstatus_", "__"))
    ]
    numbered = [(int(found[1]), each.name, each) for each in inside if (found := _PART.match(each.name))]
    if parts := [each for _, _, each in sorted(numbered)]:
        # A compacted file stands for itself and all before it.
        return parts[max((i for i, part in enumerate(parts) if part.name.endswith(".compact")), default=0) :]
    if len(inside) == 1:
        return _parts(inside[0])
    if not inside:
        raise EventLogError(f"{entry} holds no event log.")
    names = sorted(each.name for each in inside)
    raise EventLogError(
        f"{entry} holds {len(names)} entries. Name the log of one application, such as {names[-1]}."
    )


def _read_part(part: Entry, translate: Translator, application: Application) -> None:
    try:
        for line, whole in _lines(part):
            try:
                event = json.loads(line)
                translate(event)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                application.unreadable_events += whole and bool(line.strip())
                continue
            application.spark_version = event.get("Spark Version", application.spark_version)
            application.finished |= event["Event"] == "SparkListenerApplicationEnd"
    except Damaged:
        application.unreadable_events += 1


def _lines(part: Entry) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it has its end."""
    with part.open("rb") as file:
        blocks = filter(None, chunks(io.BufferedReader(cast(io.RawIOBase, file))))
        head = next(blocks, b"")
        encoding = json.detect_encoding(head)
        if head and not _OPENING.match(head[:200].decode(encoding, "replace")):
            raise EventLogError(
                f"{part} is not a Spark event log. Spark writes one when it runs with "
                "--conf spark.eventLog.enabled=true --conf spark.eventLog.dir=FOLDER."
            )
        pending: list[str] = []
        for text in codecs.iterdecode(chain([head], blocks), encoding, "replace"):
            *ended, rest = text.split("\n")
            for line in ended:
                yield "".join([*pending, line]), True
                pending = []
            pending.append(rest)
            if sum(map(len, pending)) > _LONGEST_LINE:
                raise Damaged
        yield "".join(pending), False
