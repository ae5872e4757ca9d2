"""Temporary views and `spark.sql`.

Classic Spark resolves a view when the query is written, and a Connect server each time it is run. So the
DataFrames behind views are kept here, and each query carries those that it names. That also lets it use
their caches, their RDDs and their order.
"""

import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql.connect import functions as F
from pyspark.sql.connect import plan
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.connect.sql_formatter import SQLStringFormatter
from pyspark.storagelevel import StorageLevel

from emberglass_engine.sql.conf import TIME_ZONE
from emberglass_engine.sql.sql_text import SqlText

_NAME = r"(?P<name>\w+|`[^`]+`)"
_CREATE = re.compile(rf"create (?P<replace>or replace )?temp(?:orary)? view {_NAME} as ")
_REDEFINE = re.compile(
    rf"(?:create|drop|alter) (?:or replace )?(?:temp\w* )?(?:view|table) (?:if exists )?{_NAME} "
)
_CACHE = re.compile(rf"cache (?P<lazy>lazy )?table {_NAME} (?P<query>as |(?=select )|$)")
_UNCACHE = re.compile(rf"uncache table (?P<optional>if exists )?{_NAME} $")
_SET = re.compile(r"(?is)set\s+(?P<key>spark\.[\w.]+)\s*(?:=\s*(?P<value>.*))?")
_SET_TIME_ZONE = re.compile(r"(?i)set\s+time\s+zone\s+(['\"])(?P<value>.+)\1")
_RESET = re.compile(r"(?i)reset\s+(?P<key>spark\.[\w.]+)")


class Views:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._views: dict[str, Any] = {}
        self._spellings: dict[str, str] = {}
        self._cached_tables: dict[str, Any] = {}
        self._global_views: dict[str, Any] = {}  # only so that the files behind them stay

    def create(self, frame: Any, name: str, replace: bool, is_global: bool = False) -> None:
        known = self._global_views if is_global else self._views
        if not replace and name.lower() in known:
            raise AnalysisException(
                f"[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS] The view `{name}` exists already. "
                "To run this line again, use createOrReplaceTempView."
            )
        if name.lower() not in known:
            self._spellings[name.lower()] = name
        client = self._session.client
        client.execute_command(
            plan.CreateView(frame._plan, self.spelling(name), is_global, replace).command(client)
        )
        known[name.lower()] = frame

    def spelling(self, name: str) -> str:
        """Sail tells upper from lower case in names, and Spark does not."""
        return self._spellings.get(name.lower(), name)

    def forget(self, name: str, is_global: bool = False) -> None:
        self._session.client.forget_view(name, is_global)
        for known in (self._global_views,) if is_global else (self._views, self._cached_tables):
            if (frame := known.pop(name.lower(), None)) is not None:
                self._session._cache.remove(frame)

    def _bound(self, name: str) -> Any:
        name = name.strip("`").lower()
        return self._views.get(name, self._cached_tables.get(name))

    def names(self) -> list[str]:
        return list(self._views)

    def names_a_table(self, query: str) -> bool:
        return "." in query or any(name.lower() not in self._views for name in SqlText(query).tables())

    def table(self, name: str) -> Any:
        if isinstance(name, str) and (frame := self._bound(name)) is not None:
            return DataFrame(plan.SubqueryAlias(frame._plan, name.strip("`")), self._session)
        return DataFrame(plan.Read(name), self._session)

    def cache(self, name: str, level: StorageLevel | None = None) -> None:
        if self._bound(name) is None:
            frame = self.table(name)
            frame.schema  # noqa: B018 - fails if there is no such table
            self._cached_tables[name.strip("`").lower()] = frame
        self._session._cache.add(self._bound(name), level or StorageLevel.MEMORY_AND_DISK_DESER, name)

    def uncache(self, name: str) -> None:
        self._session._cache.remove(self._session.table(name))
        self._cached_tables.pop(name.strip("`").lower(), None)

    def is_cached(self, name: str) -> bool:
        frame = self.table(name)
        return frame.schema is not None and bool(frame.is_cached)

    def sql(self, query: str, args: Any, frames: dict[str, Any]) -> Any:
        text = SqlText(query)
        if text.is_query and isinstance(args, dict | list | None):
            return self._query(query, args, frames)
        if text.tokens and (settings := self._settings(text.text[text.tokens[0].start :])) is not None:
            return settings
        statement = " ".join(text.words) + " "
        if not frames and self._run_here(text, statement, args):
            return self._session.createDataFrame([], "struct<>")
        result = ConnectSession.sql(self._session, query, args, **frames)
        if match := _REDEFINE.match(statement):
            name = match["name"].strip("`")
            if name in self._cached_tables or (
                name in self._views and re.match(r"drop|.* temp\w* view ", statement)
            ):
                self.forget(name)
        return result

    def _settings(self, statement: str) -> Any:
        """Run the statement if it is SET or RESET: Sail would look among its own settings."""
        conf = self._session.conf
        if match := _RESET.fullmatch(statement):
            conf.unset(match["key"])
            return self._session.createDataFrame([], "struct<>")
        if not (match := _SET.fullmatch(statement) or _SET_TIME_ZONE.fullmatch(statement)):
            return None
        key = match.groupdict().get("key", TIME_ZONE)
        if match["value"] is not None:
            conf.set(key, match["value"])
        value = None
        with suppress(PySparkException):
            value = conf.get(key)
        return self._session.createDataFrame(
            [(key, "<undefined>" if value is None else value)], "key string not null, value string not null"
        )

    def _query(self, query: str, args: Any, frames: dict[str, Any]) -> Any:
        views = {}
        if frames:
            formatter = SQLStringFormatter(self._session)
            query = formatter.format(query, **frames)
            views = {name: frame for frame, name in formatter._temp_views}
        views |= {name: frame for name in SqlText(query).tables() if (frame := self._bound(name)) is not None}
        positional = [F.lit(value) for value in args] if isinstance(args, list) else []
        named = {key: F.lit(value) for key, value in args.items()} if isinstance(args, dict) else {}
        aliases = [plan.SubqueryAlias(frame._plan, name) for name, frame in views.items()]
        return DataFrame(plan.SQL(query, positional, named, aliases), self._session)

    def _run_here(self, text: SqlText, statement: str, args: Any) -> bool:
        """Run the statement if it is about views or caches."""
        # By where each token starts in `statement`, which has the words in lower case with one space between.
        tokens = dict(
            zip(accumulate((len(word) + 1 for word in text.words), initial=0), text.tokens, strict=False)
        )

        def name_in(match: re.Match[str]) -> str:
            return tokens[match.start("name")].text.strip("`")

        def query_after(match: re.Match[str]) -> Any:
            return self._query(text.text[tokens[match.end()].start :], args, {})

        if (match := _CREATE.match(statement)) and match.end() < len(statement):
            self.create(query_after(match), name_in(match), replace=bool(match["replace"]))
        elif match := _CACHE.match(statement):
            if match.end() < len(statement):
                self.create(query_after(match), name_in(match), replace=False)
            self.cache(name_in(match))
            if not match["lazy"]:
                self.table(name_in(match)).count()
        elif match := _UNCACHE.match(statement):
            if not match["optional"] or self._bound(name_in(match)) is not None:
                self.uncache(name_in(match))
        elif statement == "clear cache ":
            self._session._cache.unpersist()
        else:
            return False
        return True
