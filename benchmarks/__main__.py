"""python -m benchmarks [SUITE...]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import commands, magics, notebook, race, startup

OWN_METHOD = {
    "startup": startup.measure,
    "notebook": notebook.measure,
    "magics": magics.measure,
    "commands": commands.measure,
}
USUAL = ["startup", "classroom", "large", "frames", "notebook"]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Time Emberglass and its peers."
    )
    wide = "sweep, files, magics or commands"
    parser.add_argument("suites", nargs="*", default=USUAL, help=f"{', '.join(USUAL)} (the default); {wide}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the workloads whose name has this text")
    parser.add_argument("--against", nargs="*", default=race.ENGINES[1:], choices=race.ENGINES[1:])
    arguments = parser.parse_args()
    for suite in arguments.suites:
        with tempfile.TemporaryDirectory() as folder:
            if suite in OWN_METHOD:
                OWN_METHOD[suite](Path(folder), arguments.rounds)
            else:
                race.race(
                    suite, Path(folder), arguments.rounds, arguments.only, [race.US, *arguments.against]
                )


main()
