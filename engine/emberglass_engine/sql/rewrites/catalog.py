"""What the rules need to know about the session whose plan is being rewritten."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from pyspark.errors import PySparkException
from pyspark.sql import types as T

from emberglass_engine.sql.conf_values import TIME_ZONE

V = TypeVar("V")

_MOST_REMEMBERED = 20_000
_current: ContextVar["Catalog | None"] = ContextVar("catalog", default=None)


class Catalog:
    def __init__(self, session: Any) -> None:
        self.session = session
        self.user_functions: set[str] = set()
        self.helper_functions: set[str] = set()
        # Sail hands a query's rewritten text back as the DataFrame's plan, so it comes by again.
        self.original_text: dict[str, str] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._failures = 0

    @property
    def ansi(self) -> bool:
        return is_ansi(self.session)

    @property
    def in_utc(self) -> bool:
        return self.session.conf.get(TIME_ZONE) in ("UTC", "Etc/UTC")

    def remember(self, key: Hashable, find: Callable[[], V]) -> V:
        key = (key, self.ansi, self.session.conf.settings.get(TIME_ZONE))
        found: V | None = self._remembered.get(key)
        if found is None:
            if len(self._remembered) > _MOST_REMEMBERED:
                self.forget()
            failures, found = self._failures, find()
            if self._failures == failures:  # the server may only have been interrupted
                self._remembered[key] = found
        return found

    def forget(self) -> None:
        """A view, table or function has changed, and types may have changed with it."""
        self._remembered.clear()

    def fields(self, relation: Any) -> list[T.StructField]:
        """The columns of an already rewritten relation: none if it is an error, which Sail will report."""
        try:
            return list(self.session.client.schema_of(relation))
        except PySparkException:
            self._failures += 1
            return []

    def remembered_fields(self, relation: Any) -> list[T.StructField]:
        return self.remember(relation.SerializeToString(), lambda: self.fields(relation))


def is_ansi(session: Any) -> bool:
    return bool(session.conf.settings.get("spark.sql.ansi.enabled", "true").lower() == "true")


def catalog() -> Catalog:
    current = _current.get()
    assert current is not None, "no plan is being rewritten"
    return current


def is_rewriting() -> bool:
    return _current.get() is not None


@contextmanager
def rewriting(session: Any) -> Iterator[Catalog]:
    if "_rewrite_catalog" not in vars(session):
        session._rewrite_catalog = Catalog(session)
    token = _current.set(session._rewrite_catalog)
    try:
        yield session._rewrite_catalog
    finally:
        _current.reset(token)
