"""Makes `import pyspark` give Apache's client with our core, or real Spark with our listener.

The engine is chosen once per process, and the choice holds from the moment `pyspark` is first imported.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from os.path import dirname, join
from types import ModuleType
from typing import Literal

Engine = Literal["embedded", "spark"]

CLIENT_FOLDER = join(dirname(dirname(__file__)), "_client")
_INSTALLERS = {"embedded": "emberglass_engine.attach.core", "spark": "emberglass_engine.apache"}


class EngineChoiceError(RuntimeError):
    """The engine that was asked for cannot be had in this process."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _PySparkLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        import_module(_INSTALLERS[_finder.engine]).install(module)


class _PySparkFinder:
    engine: Engine = "embedded"

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in ("findspark", "pyspark.shell") and self.engine == "embedded":
            return PathFinder.find_spec(name, [join(dirname(__file__), "stand_ins")])
        if name != "pyspark":
            return None
        spec = PathFinder.find_spec(name, [CLIENT_FOLDER] if self.engine == "embedded" else None)
        if spec and spec.origin:
            spec.loader = _PySparkLoader(name, spec.origin)
        return spec


_finder = _PySparkFinder()


def activate(engine: Engine | None = None) -> None:
    """Choose what `pyspark` means in this process. With no engine, keep the choice made so far."""
    if "pyspark" not in sys.modules:
        _finder.engine = engine or _finder.engine
        if _finder not in sys.meta_path:
            sys.meta_path.insert(0, _finder)
    elif _finder not in sys.meta_path:
        raise EngineChoiceError(
            "pyspark was imported before Emberglass was switched on. Restart Python (in a notebook, the "
            "kernel), and put `%load_ext emberglass` or `emberglass.activate()` before the first import."
        )
    elif engine not in (None, _finder.engine):
        raise EngineChoiceError(
            f"This process already runs the {_finder.engine} engine. Restart Python (in a notebook, the "
            f"kernel), and choose the {engine} engine before anything uses Spark."
        )


def chosen_engine() -> Engine:
    return _finder.engine
