"""Runs a notebook or a script on one engine, in a fresh process and a folder of its own."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from emberglass.activation import CONF_VARIABLE, ENGINE_VARIABLE, ENGINES
from emberglass.cli.kernels import kernel_manager
from emberglass.verify import probe
from emberglass.verify.cells import EMBEDDED_ONLY, Cell, Outcome, statements
from emberglass.views import MIME
from emberglass_engine.masters import is_cluster

MAX_BYTES, MAX_FILES = 1 << 30, 20_000
_NOT_COPIED = {".git", ".ipynb_checkpoints", "__pycache__", "node_modules"}


class CannotVerify(Exception):
    """The message says why."""


class Program:
    def __init__(self, path: Path, root: Path | None, arguments: Sequence[str], master: str) -> None:
        self._root = (root or path.parent).resolve()
        self._arguments, self._master = arguments, master
        self._notebook: Any = None
        if not master.startswith("local") or is_cluster(master):
            raise CannotVerify(f"both engines must be able to use the master, so it cannot be {master}.")
        try:
            self._path = (path.parent.resolve() / path.name).relative_to(self._root)
        except ValueError:
            raise CannotVerify(f"{path} is not inside --root {root}.") from None
        try:
            source = path.read_bytes()
        except OSError as error:
            raise CannotVerify(f"cannot read {path}: {error.strerror}.") from None
        self.cells = self._read_notebook(source) if path.suffix == ".ipynb" else self._read_script(source)
        if not self.cells:
            raise CannotVerify(f"{path} has no code.")

    def _read_notebook(self, source: bytes) -> list[Cell]:
        if self._arguments:
            raise CannotVerify(
                f"a notebook takes no arguments. Put options, such as {self._arguments[0]}, before it."
            )
        try:
            self._notebook = nbformat.reads(source.decode("utf-8-sig"), 4)
            code = [cell for cell in self._notebook.cells if cell.cell_type == "code" and cell.source.strip()]
        except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
            raise CannotVerify(f"{self._path} is not a notebook that Jupyter can open.") from None
        return [
            Cell(f"cell {number}", cell.source, frozenset(cell.metadata.get("tags", ())))
            for number, cell in enumerate(code, 1)
        ]

    def _read_script(self, source: bytes) -> list[Cell]:
        try:
            found, lines = statements(source, str(self._path)), decode_source(source).split("\n")
        except (SyntaxError, ValueError) as error:
            raise CannotVerify(f"{self._path} is not a Python script: {error}") from None
        return [Cell(f"line {each.lineno}", lines[each.lineno - 1]) for each in found]

    def copy_for_each_engine(self, parent: Path) -> dict[str, Path]:
        """Links are copied as what they point to, so that a run cannot write through one."""
        try:
            folders, files = self._contents()
            parent.mkdir(parents=True)
            for engine in ENGINES:
                for folder in folders:
                    (parent / engine / folder).mkdir()
                for file in files:
                    shutil.copy2(self._root / file, parent / engine / file)
        except FileExistsError:
            raise CannotVerify(f"{parent} exists already. Give --keep a new folder.") from None
        except OSError as error:
            raise CannotVerify(f"cannot copy {error.filename}: {error.strerror}.") from None
        return {engine: parent / engine for engine in ENGINES}

    def _contents(self) -> tuple[list[Path], list[Path]]:
        folders, files, size = [], [], 0
        for folder, inner, names in os.walk(self._root, followlinks=True):
            here = Path(folder)
            inner[:] = [name for name in inner if _is_copied(here / name)]
            folders.append(here.relative_to(self._root))
            for file in filter(Path.is_file, (here / name for name in names)):
                files.append(file.relative_to(self._root))
                size += file.stat().st_size
            if size > MAX_BYTES or len(files) + len(folders) > MAX_FILES:
                raise CannotVerify(
                    f"each run gets a copy of {self._root}, which holds over 1 GB or {MAX_FILES:,} files. "
                    "Put the program in a folder with only what it reads."
                )
        return folders, files

    def run(self, engine: str, folder: Path, scratch: Path) -> list[Outcome | None]:
        """An outcome for each cell that ran."""
        report, temporary = scratch / f"{engine}.jsonl", scratch / engine
        report.touch()
        temporary.mkdir()
        environment = os.environ | {
            ENGINE_VARIABLE: engine,
            CONF_VARIABLE: json.dumps({"spark.master": self._master}),
            probe.REPORT_VARIABLE: str(report),
            "TMPDIR": str(temporary),
            "PYTHONHASHSEED": "0",  # or a set of strings would print in two orders
            "PYTHONIOENCODING": "utf-8",
        }
        path = folder.resolve() / self._path
        if self._notebook:
            outcomes = self._run_notebook(engine, path, environment, report)
        else:
            outcomes = self._run_script(path, environment, report)
        if any(facts["engine"] != engine for facts in _read_report(report).values()):
            raise CannotVerify(
                f"{self._path} chooses its own engine, so both runs would use the same one. "
                "Take out its engine= or --engine, and any cluster master."
            )
        for outcome in filter(None, outcomes):
            outcome.text = outcome.text.replace(str(folder.resolve()), "<folder>").replace(
                str(temporary), "<tmp>"
            )
        return outcomes

    def _run_script(self, path: Path, environment: dict[str, str], report: Path) -> list[Outcome | None]:
        command = [sys.executable, "-m", probe.__name__, str(path), *self._arguments]
        ended = subprocess.run(command, cwd=path.parent, env=environment, input=b"", capture_output=True)
        texts = ended.stdout.decode(errors="replace").split(probe.STATEMENT_END)
        found = [
            Outcome(text, facts["error"], facts["jobs"], facts["dataframes"])
            for text, facts in zip(texts, _read_report(report).values(), strict=False)
        ]
        if ended.returncode and len(found) < len(self.cells):
            last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            found.append(
                Outcome(texts[-1], f"Python ended with status {ended.returncode}. {last_words}".strip())
            )
        return [*found, *[None] * (len(self.cells) - len(found))]

    def _run_notebook(
        self, engine: str, path: Path, environment: dict[str, str], report: Path
    ) -> list[Outcome | None]:
        skipped = [engine == "spark" and EMBEDDED_ONLY in cell.tags for cell in self.cells]
        code = [
            nbformat.v4.new_code_cell("" if skip else c.source)
            for c, skip in zip(self.cells, skipped, strict=True)
        ]
        manager = kernel_manager(AsyncKernelManager)
        client = NotebookClient(
            nbformat.v4.new_notebook(cells=code), km=manager, allow_errors=True, startup_timeout=300
        )
        client.iopub_timeout = 300  # after which output that is still on its way would be dropped
        client.extra_arguments = [f"--ext={probe.__name__}"]
        died = False
        try:
            client.execute(cwd=str(path.parent), env=environment, stderr=subprocess.DEVNULL, cleanup_kc=True)
        except DeadKernelError:
            died = True
        reports, outcomes = _read_report(report), list[Outcome | None]()
        for cell in code:
            facts = reports.get(cell.execution_count, {})
            # A dying kernel may not even get to say that it had begun the cell.
            if died and cell.source and not facts:
                outcomes.append(Outcome(error="The kernel died."))
                return outcomes + [None] * (len(code) - len(outcomes))
            if cell.execution_count is None:
                outcomes.append(None)
                continue
            errors = [f"{out.ename}: {out.evalue}" for out in cell.outputs if out.output_type == "error"]
            text = "".join(map(_text_of, cell.outputs))
            outcomes.append(
                Outcome(text, next(iter(errors), None), facts.get("jobs", []), facts.get("dataframes", False))
            )
        return outcomes


def _is_copied(folder: Path) -> bool:
    is_loop = folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return not (folder.name in _NOT_COPIED or is_loop or is_environment)


def _read_report(path: Path) -> dict[int, dict[str, Any]]:
    return {facts["cell"]: facts for facts in map(json.loads, path.read_text("utf-8").splitlines())}


def _text_of(output: Any) -> str:
    """Cards, widgets and figures show measurements, which differ from run to run."""
    if output.output_type == "stream":
        return str(output.text) if output.name == "stdout" else ""
    data = output.get("data", {})
    drawn = any(
        kind == MIME or kind.startswith(("image/", "application/vnd.jupyter.widget")) for kind in data
    )
    return f"{data['text/plain']}\n" if "text/plain" in data and not drawn else ""
