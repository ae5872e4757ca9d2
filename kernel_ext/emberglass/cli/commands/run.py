"""Run a PySpark script or module, as spark-submit does.

Everything after SCRIPT or -m MODULE belongs to the program. Its standard streams and exit status are its own.
"""

import argparse
import os
import sys
from types import ModuleType

from emberglass.cli import CommandError
from emberglass.cli.spark_options import activate_from, add_spark_options, conf_from
from emberglass_engine import attach
from emberglass_engine.host import host


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "emberglass run [options] (SCRIPT | -m MODULE) [ARGS ...]"
    add_spark_options(parser)
    parser.add_argument(
        "--py-files",
        action="append",
        metavar="FILES",
        help=".py and .zip files to import, with commas between",
    )
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as in -m pytest")
    parser.add_argument("script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="a Python file")


def run(args: argparse.Namespace) -> int:
    # argparse ends -m's share of the line at a "--", and gives the rest to the positional.
    words = (args.module or []) + args.script
    if not words:
        raise CommandError("name a script or a module, as in `emberglass run wordcount.py` or `-m pytest`.")
    activate_from(args, conf_from(args))
    _add_py_files([path for paths in args.py_files or () for path in paths.split(",") if path])
    sys.argv = words
    # The program gets a __main__ of its own that lasts until exit, as it would from `python`.
    main = sys.modules["__main__"] = ModuleType("__main__")
    if args.module:
        _run_module(words[0])
    else:
        _run_script(words[0], main)
    return 0


def _add_py_files(paths: list[str]) -> None:
    for path in paths:
        if not os.path.exists(path):
            raise CommandError(f"--py-files names {path}, which does not exist.")
        sys.path.append(
            os.path.dirname(os.path.abspath(path)) if path.endswith(".py") else os.path.abspath(path)
        )
    # The embedded engine's workers get the driver's sys.path. A cluster's need the files sent.
    if paths and attach.chosen_engine() == "spark":
        for key in ("spark.submit.pyFiles", "spark.files"):
            host.conf[key] = ",".join(filter(None, [host.conf.get(key), *map(os.path.abspath, paths)]))


def _run_script(path: str, main: ModuleType) -> None:
    if path.endswith(".ipynb"):
        raise CommandError(f"{path} is a notebook, not a script. Open it with `emberglass lab`.")
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}.") from None
    main.__file__ = os.path.abspath(path)
    _search_first(os.path.dirname(os.path.realpath(path)))
    exec(compile(source, main.__file__, "exec"), vars(main))


def _run_module(name: str) -> None:
    import runpy
    from importlib.util import find_spec

    _search_first(os.getcwd())
    package = name.partition(".")[0]
    if not package or not find_spec(package):
        raise CommandError(f"there is no module named {name}.")
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def _search_first(folder: str) -> None:
    """Python put the launcher's folder first on the path, unless it was told to put none."""
    if not sys.flags.safe_path:
        sys.path[0] = folder
