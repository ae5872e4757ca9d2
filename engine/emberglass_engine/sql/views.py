"""Temporary views.

Classic Spark resolves a view when the query is written, and a Connect server each time it is run. So the
DataFrames behind views are kept here, and each query carries those that it names. That also lets it use
their caches, their RDDs and their order.

Sail tells upper from lower case in a view's name and Spark does not, so Sail is sent the first spelling.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql.connect import functions as F
from pyspark.sql.connect import plan
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.sql_formatter import SQLStringFormatter
from pyspark.storagelevel import StorageLevel

from emberglass_engine.sql import plans
from emberglass_engine.sql.arguments import require
from emberglass_engine.sql.sql_text import SqlText, with_ctes_as_declared

GLOBAL = "global_temp"
_BEFORE_A_VIEW = ("describe", "desc", "extended", "formatted", "table", "from", "join", "in")


class _View(NamedTuple):
    name: str  # as Sail knows it
    frame: Any
    # One that SQL text defined follows the views that it reads, when they are replaced.
    reads: frozenset[str] = frozenset()
    read_again: Callable[[], Any] | None = None


def _key(name: str) -> str:
    return name.strip("`").lower()


class Views:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._views: dict[str, _View] = {}
        self._global_views: dict[str, _View] = {}
        self._cached_tables: dict[str, Any] = {}

    def _among(self, is_global: bool) -> dict[str, _View]:
        return self._global_views if is_global else self._views

    def _table_key(self, name: str) -> str:
        return _key(name if "." in name else f"{self._session._databases.current}.{name.strip('`')}")

    def names(self) -> list[str]:
        return list(self._views)

    def frame_of(self, name: str) -> Any:
        view = self._views.get(_key(name))
        return view.frame if view else self._cached_tables.get(self._table_key(name))

    def create(self, frame: Any, name: str, replace: bool, is_global: bool = False) -> None:
        require(name, str, "A view's name must be a str")
        if not re.fullmatch(r"\w+|`[^`]+`", name := name.strip()):
            raise AnalysisException(
                f"{name!r} cannot name a view. Use letters, digits and _, or put the name in `backticks`."
            )
        self._add(_View(name.strip("`"), frame), replace, is_global)

    def define(
        self, name: str, query: str, args: Any, columns: list[str], replace: bool, is_global: bool
    ) -> None:
        """CREATE TEMPORARY VIEW."""
        frame = self.query(query, args, {})
        selected = frame.columns

        def read_again() -> Any:
            again = self.query(query, args, {})
            if again.columns != selected:
                again = again.select(*map(plans.quoted, selected))
            return again.toDF(*columns) if columns else again

        reads = frozenset(map(_key, SqlText(query).tables()))
        view = _View(name.strip("`"), frame.toDF(*columns) if columns else frame)
        if is_global or _key(name) not in reads:
            view = view._replace(reads=reads, read_again=read_again)
        self._add(view, replace, is_global)

    def _add(self, view: _View, replace: bool, is_global: bool, causes: tuple[str, ...] = ()) -> None:
        known, key, client = self._among(is_global), _key(view.name), self._session.client
        if key in known and not replace:
            raise AnalysisException(
                f"[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS] The view `{view.name}` exists already. To run this "
                "line again, use createOrReplaceTempView, or CREATE OR REPLACE in SQL."
            )
        view = view._replace(name=known.get(key, view).name)
        command = plan.CreateView(view.frame._plan, view.name, is_global, replace).command(client)
        client.execute_command(command)
        known[key] = view
        if not is_global:
            self._update_readers((*causes, key))

    def _update_readers(self, changed: tuple[str, ...]) -> None:
        """Of the last of these views. Each was changed for the sake of the one before it."""
        for is_global in (False, True):
            for key, view in list(self._among(is_global).items()):
                if view.read_again and changed[-1] in view.reads and (is_global or key not in changed):
                    self._session._cache.remove(view.frame)
                    try:
                        self._add(view._replace(frame=view.read_again()), True, is_global, changed)
                    except PySparkException:  # a column that it needs has gone
                        self.drop(view.name, is_global)

    def drop(self, name: str, is_global: bool = False) -> bool:
        """False if there is no such view."""
        view = self.forget(name, is_global)
        name, catalog = view.name if view else name.strip("`"), self._session.catalog
        # Sail says that it dropped a global view even if there was none. Another session may have made one.
        if is_global and not view and not catalog.tableExists(f"{GLOBAL}.{plans.quoted(name)}"):
            return False
        request = plan.DropGlobalTempView(name) if is_global else plan.DropTempView(name)
        try:
            return bool(catalog._execute_and_fetch(request)[0][0].as_py())
        except AnalysisException:
            return False

    def forget(self, name: str, is_global: bool = False) -> _View | None:
        self._session.client.forget_view(_key(name), is_global)
        if view := self._among(is_global).pop(_key(name), None):
            self._session._cache.remove(view.frame)
        return view

    def forget_table(self, name: str) -> None:
        if (frame := self._cached_tables.pop(self._table_key(name), None)) is not None:
            self._session._cache.remove(frame)

    def names_a_table(self, query: str) -> bool:
        return "." in query or any(_key(name) not in self._views for name in SqlText(query).tables())

    def table(self, name: str) -> Any:
        if isinstance(name, str) and (frame := self.frame_of(name)) is not None:
            alias = name.strip("`") if _key(name) in self._views else name.rpartition(".")[2].strip("`")
            return DataFrame(plan.SubqueryAlias(frame._plan, alias), self._session)
        return DataFrame(plan.Read(name), self._session)

    def query(self, query: str, args: Any, frames: dict[str, Any]) -> Any:
        views = {}
        if frames:
            formatter = SQLStringFormatter(self._session)
            query = formatter.format(query, **frames)
            views = {name: frame for frame, name in formatter._temp_views}
        if self._global_views:
            query = self._respelled_text(query, after=())
        query = with_ctes_as_declared(query)
        names = SqlText(query).tables()
        views |= {name: frame for name in names if (frame := self.frame_of(name)) is not None}
        positional = [F.lit(value) for value in args] if isinstance(args, list) else []
        named = {key: F.lit(value) for key, value in args.items()} if isinstance(args, dict) else {}
        aliases = [plan.SubqueryAlias(frame._plan, name) for name, frame in views.items()]
        return DataFrame(plan.SQL(query, positional, named, aliases), self._session)

    def cache(self, name: str, level: StorageLevel | None = None) -> None:
        if self.frame_of(name) is None:
            frame = self.table(name)
            frame.schema  # noqa: B018 - fails if there is no such table
            self._cached_tables[self._table_key(name)] = frame
        level = level or StorageLevel.MEMORY_AND_DISK_DESER
        self._session._cache.add(self.frame_of(name), level, name.strip("`"))

    def uncache(self, name: str) -> None:
        self._session._cache.remove(self._session.table(name))
        self._cached_tables.pop(self._table_key(name), None)

    def is_cached(self, name: str) -> bool:
        frame = self.table(name)
        return frame.schema is not None and bool(frame.is_cached)

    def respell(self, root: plans.Relation) -> None:
        """The names in a plan that only Sail can look up."""
        for relation in plans.relations_in(root) if self._views or self._global_views else ():
            if relation.read.HasField("named_table"):
                table = relation.read.named_table
                table.unparsed_identifier = self._respelled(table.unparsed_identifier)
            elif relation.HasField("catalog"):
                request = getattr(relation.catalog, relation.catalog.WhichOneof("cat_type"))
                if getattr(request, "table_name", "") and not getattr(request, "db_name", ""):
                    request.table_name = self._respelled(request.table_name)

    def respelled_statement(self, source: str) -> str:
        return self._respelled_text(source, _BEFORE_A_VIEW)

    def _respelled(self, name: str) -> str:
        database, dot, table = name.rpartition(".")
        view = self._among(bool(dot)).get(_key(table)) if _key(database) in ("", GLOBAL) else None
        return f"{database.lower()}{dot}{table.replace(table.strip('`'), view.name)}" if view else name

    def _respelled_text(self, source: str, after: tuple[str, ...]) -> str:
        """Global views, and the others where they come after one of these words."""
        text = SqlText(source)
        for at, token in reversed(list(enumerate(text.tokens))):
            if at > 1 and text.words[at - 2 : at] == [GLOBAL, "."]:
                start, name = text.tokens[at - 2].start, f"{GLOBAL}.{token.text}"
            elif at and text.words[at - 1] in after and text.words[at + 1 : at + 2] != ["."]:
                start, name = token.start, token.text
            else:
                continue
            source = source[:start] + self._respelled(name) + source[token.start + len(token.text) :]
        return source
