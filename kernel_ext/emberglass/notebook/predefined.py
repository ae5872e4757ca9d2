"""`sc`, `spark` and `sqlContext`: there from the first cell, but started only on first use.

Each name starts as a placeholder, which swaps the real object in when an attribute is asked for. A proxy
cannot pass `type(sc)` or `spark is df.sparkSession`, so a cell's bare uses of the names are rewritten to
fetch the real object first. A name that the notebook has given to something else is left alone.
"""

import ast
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from emberglass.api.session import active_context, context_class
from emberglass.notebook.values import display
from emberglass_engine import events
from emberglass_engine.bus import bus


def _context() -> Any:
    return context_class().getOrCreate()


def _session() -> Any:
    _context()
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


def _sql_context() -> Any:
    session = _session()
    from pyspark.sql import SQLContext

    # PySpark deprecates the constructor, but the student did not call it.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return SQLContext(session.sparkContext, session)


class _Kind(NamedTuple):
    module: str
    class_name: str
    start: Callable[[], Any]

    def loaded_class(self) -> type | None:
        """Importing it would fix the engine."""
        return getattr(sys.modules.get(self.module), self.class_name, None)


_KINDS = {
    "sc": _Kind("pyspark", "SparkContext", _context),
    "spark": _Kind("pyspark.sql", "SparkSession", _session),
    "sqlContext": _Kind("pyspark.sql", "SQLContext", _sql_context),
}
_placeholders: dict[str, "Placeholder"] = {}
_shell: Any = None


class Placeholder:
    """Looking at it, as %whos, completion and debuggers do, starts nothing."""

    __slots__ = ("_placeholder_name",)
    _placeholder_name: str

    def __init__(self, name: str) -> None:
        object.__setattr__(self, "_placeholder_name", name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return _KINDS[self._placeholder_name].loaded_class() or Placeholder

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith(("__", "_ipython_", "_repr_")):
            raise AttributeError(attribute)
        if not active_context():
            # Many notebooks open with sc.stop(), to make way for a context of their own.
            if attribute == "stop":
                return lambda: None
            # %whos and variable inspectors ask every value for these.
            if attribute in ("shape", "size", "dtype"):
                raise AttributeError(attribute)
        return getattr(real(self), attribute)

    def __setattr__(self, attribute: str, value: object) -> None:
        setattr(real(self), attribute, value)

    def __dir__(self) -> list[str]:
        context_class()
        return dir(self.__class__)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A task that refers to `sc` gets the real object's refusal."""
        return real(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        if active_context():
            return repr(real(self))
        return f"<{_KINDS[self._placeholder_name].class_name}: starts on first use>"


def real(value: Any) -> Any:
    if type(value) is not Placeholder:
        return value
    name = value._placeholder_name
    started = _KINDS[name].start()
    if _shell.user_ns.get(name) is value:
        _define(name, started)
    return started


class _FetchRealObjects(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in _KINDS or not isinstance(node.ctx, ast.Load):
            return node
        fetch = ast.parse("__import__('emberglass').notebook.predefined.real", mode="eval").body
        call = ast.Call(fetch, [node], [])
        for part in (call, *ast.walk(fetch)):
            ast.copy_location(part, node)
        return call

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        bare = isinstance(node.value, ast.Name) and not node.attr.startswith("__")
        return node if bare else self.generic_visit(node)

    def _skip(self, node: ast.AST) -> ast.AST:
        """Functions may be sent to workers, so they stay exactly as written."""
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = visit_ClassDef = _skip


def define(shell: Any) -> None:
    global _shell
    _shell = shell
    _placeholders.update({name: Placeholder(name) for name in _KINDS})
    _define_missing()
    shell.events.register("pre_run_cell", _define_missing)  # after %reset
    shell.ast_transformers.append(_FetchRealObjects())
    bus.subscribe(_follow_new_context)


def start_again_on_use() -> None:
    """Take back every name that holds an object of an earlier context."""
    for name, kind in _KINDS.items():
        loaded = kind.loaded_class()
        if loaded and isinstance(_shell.user_ns.get(name), loaded):
            _define(name, _placeholders[name])


def _follow_new_context(event: events.Event) -> None:
    if type(event) is events.ContextStarted:
        start_again_on_use()


def _define_missing(_request: object = None) -> None:
    # %reset takes this away too, and PySpark's DataFrame client cannot be imported without it.
    _shell.user_ns.setdefault("__spec__", None)
    for name, value in (*_placeholders.items(), ("display", display)):
        if name not in _shell.user_ns:
            _define(name, value)


def _define(name: str, value: object) -> None:
    _shell.user_ns[name] = _shell.user_ns_hidden[name] = value
