"""MLlib, streaming and GraphFrames can be imported, since courses often import more than they use.
Using them says, in one line, that they need real Spark."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from os.path import join
from types import ModuleType
from typing import Any, NoReturn

from emberglass_engine.attach import CLIENT_FOLDER
from emberglass_engine.errors import needs_real_spark, user_facing

_LIBRARIES = {
    "pyspark.ml": "MLlib",
    "pyspark.mllib": "MLlib",
    "pyspark.streaming": "Spark Streaming",
    "pyspark.pandas": "The pandas API on Spark",
    "graphframes": "GraphFrames",
}
# Plain Python, and RDD exercises use its vectors.
_WORKS_HERE = {"pyspark.ml.linalg", "pyspark.mllib.linalg"}


@user_facing
def refuse(what: str, *args: object, **kwargs: object) -> NoReturn:
    raise needs_real_spark(what)


class _Refusing(type):
    what: str

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        refuse(cls.what)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls


class _StandIn(ModuleType):
    library: str

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # `import *` would bring nothing, and end in a NameError
            refuse(self.library)
        if name.startswith("_") or f"{self.__name__}.{name}" in _WORKS_HERE:
            raise AttributeError(name)
        return _Refusing(name, (), {"what": f"{self.library} ({name})"})


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _WORKS_HERE or _library_of(name) is None:
            return None
        spec = ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        spec.submodule_search_locations = [join(CLIENT_FOLDER, *name.split("."))]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: _StandIn) -> None:
        module.library = str(_library_of(module.__name__))


def _library_of(module: str) -> str | None:
    parts = module.split(".")
    return _LIBRARIES.get(parts[0]) or _LIBRARIES.get(".".join(parts[:2]))


def install() -> None:
    sys.meta_path.insert(0, _Finder())
