"""`spark.sql`. Statements about settings, the database, temporary views and caches are carried out here."""

import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession as ConnectSession

from emberglass_engine.sql.conf_values import TIME_ZONE
from emberglass_engine.sql.sql_text import SqlText
from emberglass_engine.sql.views import Views

_SET = re.compile(r"(?is)set\s+(?P<key>[\w.]+)\s*(?:=\s*(?P<value>.*))?")
_SET_TIME_ZONE = re.compile(r"(?i)set\s+time\s+zone\s+(['\"])(?P<value>.+)\1")
_RESET = re.compile(r"(?i)reset\s+(?P<key>[\w.]+)")

# These match a statement's words in lower case, each followed by one space.
_WORD = r"(?:\w+|`[^`]+`)"
_NAME = rf"(?P<name>{_WORD})"
_CREATE = re.compile(
    rf"create (?P<replace>or replace )?(?P<global>global )?temp(?:orary)? view {_NAME} "
    rf"(?:\( (?P<columns>{_WORD}(?: , {_WORD})*) \) )?(?:comment '[^']*' )?as (?=.)"
)
_DROP = re.compile(rf"drop view (?:if exists )?(?P<global>global_temp \. )?{_NAME} $")
_REDEFINE = re.compile(
    rf"(?:create|drop|alter) (?:or replace )?(?P<temporary>temp\w* )?(?:view|table) (?:if exists )?{_NAME} "
)
_USE = re.compile(rf"use (?:database |schema |namespace )?{_NAME} $")
_CACHE = re.compile(rf"cache (?P<lazy>lazy )?table {_NAME} (?:as |(?=select )|$)")
_UNCACHE = re.compile(rf"uncache table (?P<optional>if exists )?{_NAME} $")


def run(session: Any, source: str, args: Any, frames: dict[str, Any]) -> Any:
    views: Views = session._views
    text = SqlText(source)
    if text.is_query and isinstance(args, dict | list | None):
        return views.query(source, args, frames)
    if text.tokens and (result := _run_on_settings(session, text.text[text.tokens[0].start :])) is not None:
        return result
    statement = _Statement(text)
    if match := _USE.match(statement.words):
        session.catalog.setCurrentDatabase(*statement.names(match, "name"))
        return _nothing(session)
    if not frames and _run_on_views(session, statement, args):
        return _nothing(session)
    result = ConnectSession.sql(session, views.respelled_statement(source), args, **frames)
    if match := _REDEFINE.match(statement.words):
        (name,) = statement.names(match, "name")
        if match["temporary"]:
            views.forget(name)
        views.forget_table(name)
    # Sail answers these with a row that says true.
    return _nothing(session) if statement.words.startswith(("create ", "drop ", "alter ")) else result


def _nothing(session: Any) -> Any:
    return session.createDataFrame([], "struct<>")


def _run_on_settings(session: Any, statement: str) -> Any:
    """None unless it is SET or RESET, for which Sail would look among its own settings."""
    if match := _RESET.fullmatch(statement):
        session.conf.unset(match["key"])
        return _nothing(session)
    if not (match := _SET.fullmatch(statement) or _SET_TIME_ZONE.fullmatch(statement)):
        return None
    key = match.groupdict().get("key", TIME_ZONE)
    if match["value"] is not None:
        session.conf.set(key, match["value"])
    value = "<undefined>"
    with suppress(PySparkException):
        if (found := session.conf.get(key)) is not None:
            value = found
    return session.createDataFrame([(key, value)], "key string not null, value string not null")


class _Statement:
    """Leads back from a match of its `words` to the text as it was written."""

    def __init__(self, text: SqlText) -> None:
        self.words, self._text = " ".join(text.words) + " ", text.text
        starts = accumulate((len(word) + 1 for word in text.words), initial=0)
        self._tokens = dict(zip(starts, text.tokens, strict=False))

    def names(self, match: re.Match[str], group: str) -> list[str]:
        within = (token for start, token in self._tokens.items() if start in range(*match.span(group)))
        return [token.text.strip("`") for token in within if token.text != ","]

    def after(self, match: re.Match[str]) -> str:
        return self._text[self._tokens[match.end()].start :] if match.end() in self._tokens else ""


def _run_on_views(session: Any, statement: _Statement, args: Any) -> bool:
    """False unless it is about a temporary view or a cache."""
    views: Views = session._views
    if statement.words == "clear cache ":
        session._cache.unpersist()
        return True
    matches = (pattern.match(statement.words) for pattern in (_CREATE, _DROP, _CACHE, _UNCACHE))
    if (match := next(filter(None, matches), None)) is None:
        return False
    name, query = f"`{statement.names(match, 'name')[0]}`", statement.after(match)
    if match.re is _CREATE:
        columns = statement.names(match, "columns")
        views.define(name, query, args, columns, bool(match["replace"]), bool(match["global"]))
    elif match.re is _DROP:
        return views.drop(name, bool(match["global"]))
    elif match.re is _CACHE:
        if query:
            views.create(views.query(query, args, {}), name, replace=False)
        views.cache(name)
        if not match["lazy"]:
            views.table(name).count()
    elif not match["optional"] or views.frame_of(name) is not None:
        views.uncache(name)
    return True
