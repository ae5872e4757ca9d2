"""Run a notebook or a script on both engines, and compare them cell by cell.

Each run has a fresh process and its own copy of the file's folder. A script's cells are its top-level
statements. The exit status is 0 if the engines agree, and 1 if they do not.
"""

import argparse
import tempfile
from pathlib import Path

from emberglass.cli import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "emberglass verify [options] (NOTEBOOK | SCRIPT [ARGS ...])"
    parser.add_argument(
        "--root", type=Path, metavar="DIR", help="the folder to copy; default: the file's own"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="leave the two runs' folders in this new one"
    )
    parser.add_argument(
        "--master", default="local[2]", metavar="URL", help="for a program that names none; default: local[2]"
    )
    parser.add_argument("program", type=Path, metavar="NOTEBOOK|SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGS", help="for the script")


def run(args: argparse.Namespace) -> int:
    from emberglass.verify import report
    from emberglass.verify.compare import compare
    from emberglass.verify.runs import CannotVerify, Program
    from emberglass.views.wording import ENGINE_NAMES
    from emberglass_engine import apache
    from emberglass_engine.attach import EngineChoiceError

    try:
        program = Program(args.program, args.root, args.arguments, args.master)
        apache.require()
        with tempfile.TemporaryDirectory(prefix="emberglass-verify-", ignore_cleanup_errors=True) as scratch:
            folders = program.copy_for_each_engine(args.keep or Path(scratch, "runs"))
            runs = []
            for engine, folder in folders.items():
                print(f"Running {args.program.name} on {ENGINE_NAMES[engine]}...", flush=True)
                runs.append(program.run(engine, folder, Path(scratch)))
    except (CannotVerify, EngineChoiceError) as error:
        raise CommandError(error) from None
    verdicts = [compare(*cell) for cell in zip(program.cells, *runs, strict=True)]
    print("", *report.lines(verdicts), sep="\n")
    if args.keep:
        print(f"Each run's files are in {' and '.join(map(str, folders.values()))}.")
    return int(any(verdict.disagrees for verdict in verdicts))
