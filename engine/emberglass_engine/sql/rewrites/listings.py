"""SHOW and DESCRIBE statements, whose results have other columns in Sail."""

from collections.abc import Callable
from typing import Any

import regex

_SHOW = regex.compile(r"(?is)\s*SHOW\s+(TABLES|VIEWS|DATABASES|SCHEMAS|NAMESPACES|COLUMNS)\b")
_DESCRIBE_QUERY = regex.compile(r"(?is)\s*DESC(?:RIBE)?\s+(?:QUERY\s+|(?=(?:SELECT|WITH)\b))")
_COLUMNS = {
    "TABLES": ["coalesce(database, '') AS namespace", "tableName", "isTemporary"],
    "VIEWS": ["concat_ws('.', namespace) AS namespace", "tableName AS viewName", "isTemporary"],
    "COLUMNS": ["name AS col_name"],
}


def with_sparks_listings(sql: Callable[..., Any]) -> Callable[..., Any]:
    def run(session: Any, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
        text = sqlQuery if isinstance(sqlQuery, str) else ""
        if describe := _DESCRIBE_QUERY.match(text):
            columns = sql(session, text[describe.end() :], *args, **kwargs).dtypes
            rows = [(name, kind, None) for name, kind in columns]
            return session.createDataFrame(rows, "col_name string, data_type string, comment string")
        result = sql(session, sqlQuery, *args, **kwargs)
        if show := _SHOW.match(text):
            listed = result.selectExpr(*_COLUMNS.get(show[1].upper(), ["name AS namespace"]))
            return session.createDataFrame(listed.collect(), listed.schema)
        return result

    return run
