"""Turn a Spark event log into an interactive page.

The log may be from any Spark 3.5 or 4 application: plain, compressed or rolling, finished or not. The page is
one HTML file that needs no server, and reading the log needs no Java.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from emberglass.cli import CommandError

if TYPE_CHECKING:
    from emberglass_engine.apache.event_log import Application


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", type=Path, metavar="EVENT_LOG", help="a file, a rolling log's folder, or a .zip"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: the log's name with .html"
    )
    parser.add_argument(
        "--job", type=int, action="append", metavar="N", help="only this job; may be repeated"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")


def run(args: argparse.Namespace) -> int:
    import sys
    import webbrowser

    from emberglass.tracebacks import UsageMistake
    from emberglass.views.card import jobs_scene
    from emberglass.views.run import Options
    from emberglass.views.standalone import write_page
    from emberglass.views.wording import clip, count
    from emberglass_engine.apache.event_log import EventLogError, read_event_log

    target = args.output or Path(f"{args.log.resolve().name}.html")
    try:
        application = read_event_log(args.log)
    except EventLogError as error:
        raise CommandError(error) from None
    notes = _notes(application)
    if not application.jobs:
        raise CommandError(" ".join([f"{args.log} records no job.", *notes]))
    numbers = [job.id for job in application.jobs]
    for missing in sorted(set(args.job or ()) - set(numbers)):
        raise CommandError(f"there is no job {missing}. The log has jobs {min(numbers)} to {max(numbers)}.")
    jobs = [job for job in application.jobs if not args.job or job.id in args.job]
    scene = jobs_scene(jobs, Options(), expanded=True)
    scene["title"] = clip(application.name, 80)
    if len(scene["pages"]) < len(jobs):
        notes.append(f"The page opens {len(scene['pages'])} of them in full. Choose others with --job N.")
    try:
        target = write_page(scene, target)
    except UsageMistake as error:
        raise CommandError(error) from None
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror}.") from None
    version = f" from Spark {application.spark_version}" if application.spark_version else ""
    print(f"Saved {count(len(jobs), 'job')}{version} as {target}", *notes, sep="\n")
    if sys.stdout.isatty() and not args.no_browser:
        webbrowser.open(target.resolve().as_uri())
    return 0


def _notes(application: "Application") -> list[str]:
    notes = []
    if not application.finished:
        running = sum(job.status == "running" for job in application.jobs)
        unfinished = " Jobs that had not ended there are shown as running." if running else ""
        notes.append(f"The log stops before the application's end.{unfinished}")
    if application.missing_parts:
        notes.append("Some of the rolling log's files are missing, and so is what they recorded.")
    if application.unreadable_events:
        notes.append("Part of the log is damaged, and what it recorded is left out.")
    return notes
