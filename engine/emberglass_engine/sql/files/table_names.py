"""Spark ignores the case of a table's name and Sail does not, so a name is respelled as it was declared."""

from typing import Any

from emberglass_engine.sql import plans
from emberglass_engine.sql.sql_text import SqlText

_BEFORE_A_TABLE = ("from", "join", "table", "into", "overwrite", "exists", "describe", "desc", "extended")


def remember(session: Any, table: str) -> None:
    _declared(session).setdefault(table.lower(), table)


def respelled(session: Any, name: str) -> str:
    database, dot, table = name.rpartition(".")
    spelling = _declared(session).get(table.strip("`").lower())
    return f"{database}{dot}{table.replace(table.strip('`'), spelling)}" if spelling else name


def in_text(session: Any, text: str) -> str:
    if not _declared(session):
        return text
    sql = SqlText(text)
    listed, start = sql.tables(), last_from.start if (last_from := sql.find("from")) else len(text)
    for at, token in enumerate(sql.tokens[1:], 1):
        before = sql.words[at - 3] if at > 2 and sql.words[at - 1] == "." else sql.words[at - 1]
        if before in _BEFORE_A_TABLE or (before == "," and token.text in listed and token.start > start):
            spelling = respelled(session, token.text)
            text = text[: token.start] + spelling + text[token.start + len(token.text) :]
    return text


def in_plan(session: Any, root: plans.Relation) -> None:
    for relation in plans.relations_in(root) if _declared(session) else ():
        if relation.read.HasField("named_table"):
            table = relation.read.named_table
            table.unparsed_identifier = respelled(session, table.unparsed_identifier)
        elif relation.HasField("catalog"):
            request = getattr(relation.catalog, relation.catalog.WhichOneof("cat_type"))
            if getattr(request, "table_name", ""):
                request.table_name = respelled(session, request.table_name)


def _declared(session: Any) -> dict[str, str]:
    names: dict[str, str] = vars(session).setdefault("_table_spellings", {})
    return names
