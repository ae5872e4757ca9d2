"""Check the installation, and say how to mend it.

Each check uses the real thing in a process of its own. The exit status is 1 if one fails.
"""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from emberglass.activation import CONF_VARIABLE
from emberglass_engine import attach

PATIENCE_SECONDS = 120
_INSTALL = f'pip --python "{sys.executable}" install'
_REINSTALL = f"Reinstall Emberglass: {_INSTALL} --force-reinstall, with the source that you used."

_RDD_JOB = """
from pyspark import SparkContext
with SparkContext("local[2]") as sc:
    assert sorted(sc.parallelize("aba", 2).distinct().collect()) == ["a", "b"]
"""
_QUERY = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").getOrCreate()
assert spark.range(5).where("id > 1").count() == 3
spark.stop()
"""
_KERNEL = """
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
import ipykernel, ipywidgets, matplotlib
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
shell.extension_manager.load_extension("emberglass")
assert shell.find_cell_magic("spark")
"""


class Problem(Exception):
    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(f"{what}\n{'':6}{remedy}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", choices=("spark",), help="also run a job on real Spark, and fail without it"
    )


def run(args: argparse.Namespace) -> int:
    from importlib.metadata import version

    print(f"Emberglass {version('emberglass')} on Python {sys.version.split()[0]} ({sys.executable})")
    checks: dict[str, Callable[[], str]] = {
        "Scratch space": _scratch_space,
        "This folder": _no_shadowing_files,
        "RDD engine": _rdd_engine,
        "DataFrames": lambda: _python(_QUERY, "ran a query"),
        "Notebook kernel": lambda: _python(_KERNEL, "loaded the magics"),
        "JupyterLab": _lab_extension,
    }
    if args.engine:
        checks["Real Spark"] = _real_spark
    failed = 0
    for name, check in checks.items():
        try:
            print(f"ok    {name}: {check()}", flush=True)
        except Problem as problem:
            failed += 1
            print(f"FAIL  {name}: {problem}", flush=True)
    if not args.engine:
        print("Real Spark is optional. `emberglass doctor --engine spark` checks it too.")
    print(f"{failed} of {len(checks)} checks failed." if failed else "Everything works.")
    return 1 if failed else 0


def _scratch_space() -> str:
    import shutil
    import tempfile

    remedy = "Free some space, or set the TMPDIR environment variable to a folder that has some."
    try:
        folder = tempfile.gettempdir()
    except FileNotFoundError:
        raise Problem("no temporary folder can be written to.", remedy) from None
    free = shutil.disk_usage(folder).free
    if free < 100e6:
        raise Problem(f"only {free / 1e6:.0f} MB is free in {folder}, where shuffles are written.", remedy)
    return f"{free / 1e9:.1f} GB free in {folder}"


def _no_shadowing_files() -> str:
    needed = sys.stdlib_module_names | {"emberglass", "numpy", "pandas", "pyarrow", "pyspark"}
    if shadows := sorted(file.name for file in Path().glob("*.py") if file.stem in needed):
        raise Problem(
            f"Python would import {', '.join(shadows)} from here in place of the real module.",
            "Give it another name, or work in another folder.",
        )
    return "no file hides a Python module"


def _rdd_engine() -> str:
    if not Path(attach.CLIENT_FOLDER, "pyspark", "__init__.py").is_file():
        raise Problem("the private copy of PySpark's client is missing.", _REINSTALL)
    return _python(_RDD_JOB, "ran a shuffle on two workers")


def _real_spark() -> str:
    from emberglass_engine import apache

    try:
        apache.require()
    except attach.EngineChoiceError as error:
        raise Problem("it cannot start.", str(error)) from None
    return _python(_RDD_JOB, "ran a shuffle", "spark", "Check that JAVA_HOME names Java 17, or unset it.")


def _lab_extension() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        lab_version = version("jupyterlab")
    except PackageNotFoundError:
        raise Problem("it is not installed.", f'{_INSTALL} "jupyterlab>=4.2,<5"') from None
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config

    config = get_page_config(jupyter_path("labextensions"))
    if not any(extension["name"] == "emberglass" for extension in config["federated_extensions"]):
        raise Problem("it cannot find our extension, so cards would be static.", _REINSTALL)
    if "emberglass" in config.get("disabledExtensions", ()):
        raise Problem("our extension is switched off.", "jupyter labextension enable emberglass")
    return f"version {lab_version}, with the extension"


def _python(code: str, success: str, engine: str = "embedded", remedy: str = _REINSTALL) -> str:
    import subprocess
    import tempfile

    command = [sys.executable, "-c", f"import emberglass; emberglass.activate({engine!r})\n{code}"]
    try:
        # An empty folder keeps the user's files out of it: another check looks at those.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=PATIENCE_SECONDS,
                env=os.environ | {CONF_VARIABLE: ""},
            )
    except OSError as error:
        raise Problem(
            f"{error}.", "Set the TMPDIR environment variable to a folder with free space."
        ) from None
    except subprocess.TimeoutExpired:
        raise Problem(
            f"no answer in {PATIENCE_SECONDS} seconds.",
            "Close other programs, and check that security software lets Python start processes.",
        ) from None
    if done.returncode:
        raise Problem((done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1], remedy)
    return success
