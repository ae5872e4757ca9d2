"""`%time` and `%%time`: IPython's own, followed by what the workers did."""

import ast
from collections.abc import Sequence
from functools import wraps
from types import CodeType
from typing import Any

from IPython.core.magic import MAGIC_OUTPUT_CAN_BE_SILENCED

from emberglass.api.records import Timing, timing
from emberglass.notebook.source import Body
from emberglass.views.wording import count, duration
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import query_history


def report(jobs: Sequence[JobRecord], queries: Sequence[int] = ()) -> str:
    if queries and not jobs:
        known = filter(None, map(query_history.queries.get, queries))
        uses = [use.hit for query in known for use in query.start.caches]
        hits = f"{sum(uses)} of {count(len(uses), 'cached DataFrame')}" if uses else "none"
        ran = count(len(queries), "query", "queries")
        return f"{ran} ran in the DataFrame engine, whose CPU time is not counted above.\nCache hits: {hits}"
    if not jobs:
        return "No Spark job ran. Only an action, such as count(), starts one."
    spent = timing(jobs)
    cpu = "unknown" if spent.cpu_seconds is None else duration(spent.cpu_seconds)
    lines = [f"Worker CPU time: {cpu}, in {count(spent.tasks, 'task')} of {count(len(jobs), 'job')}"]
    if spent.speedup is not None:
        lines.append(f"Parallel speed-up: {_speedup(spent, spent.speedup)}")
    used = spent.cache_hits + spent.cache_misses
    lines.append(
        f"Cache hits: {spent.cache_hits} of {count(used, 'partition')}" if used else "Cache hits: none"
    )
    if queries and jobs[0].engine == "embedded":
        ran = count(len(queries), "query", "queries")
        lines[0] += f" (not counting {ran} in the DataFrame engine)"
    return "\n".join(lines)


def _speedup(spent: Timing, ratio: float) -> str:
    cores = f", up to {spent.cores} at once" if spent.cores else ""
    work = f"{duration(spent.task_seconds)} of tasks in {duration(spent.seconds)}{cores}"
    text = f"{ratio:.{1 if ratio >= 0.1 else 2}f}x ({work})"
    # A task that waits for a core looks longer, which flatters the ratio.
    if ratio > 1 and spent.cpu_seconds is not None and spent.cpu_seconds < 0.8 * spent.task_seconds:
        text += (
            f", but {spent.cpu_seconds / spent.seconds:.1f}x in CPU time: "
            "the tasks also waited, for sleep, I/O or a free core"
        )
    return text


class _View:
    """An object with some of its attributes replaced."""

    def __init__(self, target: object, **replaced: object) -> None:
        vars(self).update(replaced, _target=target)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)


class _CellCompiler:
    """IPython compiles timed code as "<timed exec>", which would leave cards and errors with no lines."""

    body: Body | None = None

    def __init__(self, shell: Any, header: str | None) -> None:
        self._shell, self._header = shell, header

    def transform_cell(self, code: str) -> str:
        self.body = Body(self._shell, code, self._header)
        return code

    def ast_parse(self, _code: str) -> ast.Module:
        assert self.body
        return self.body.parse()

    def __call__(self, tree: ast.AST, _name: str, mode: str) -> CodeType:
        assert self.body
        return self.body.compile(tree, mode)


def register(shell: Any) -> None:
    original = shell.find_line_magic("time")
    # Another extension's %time is not ours to take apart.
    if not getattr(original, "__module__", "").startswith("IPython."):
        return

    @wraps(original.__func__)
    def time(line: str = "", cell: str | None = None, local_ns: dict[str, Any] | None = None) -> Any:
        compiler = _CellCompiler(shell, header="%%time" if cell else None)
        magics = _View(
            original.__self__, shell=_View(shell, compile=compiler, transform_cell=compiler.transform_cell)
        )
        with history.recording() as jobs, query_history.recording() as queries:
            try:
                value = original.__func__(magics, line, cell, local_ns)
            except BaseException:
                if jobs or queries:
                    print(report(jobs, queries))
                raise
        print(report(jobs, queries))
        return None if compiler.body and compiler.body.is_silenced else value

    # IPython would read the cell as Python to find its semicolon, even if it is the SQL of an inner magic.
    setattr(time, MAGIC_OUTPUT_CAN_BE_SILENCED, False)
    shell.register_magic_function(time, "line_cell", "time")
