"""Whole statements: finds the query in one, and rewrites that."""

from collections.abc import Sequence
from typing import Any

import regex
from pyspark.errors import PySparkException, UnsupportedOperationException
from pyspark.sql import types as T
from pyspark.sql.connect import proto
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.deep_plans import with_room
from emberglass_engine.sql.rewrites import messages
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.text.clauses import lift_computed_sorts
from emberglass_engine.sql.rewrites.text.dialect import (
    generate,
    has_doubled_quote,
    parse,
    tokenize,
    where_unreadable,
)
from emberglass_engine.sql.rewrites.text.queries import Queries
from emberglass_engine.sql.rewrites.tree import Expr

_QUERY_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.VALUES}
_LEADING_COMMENTS = regex.compile(r"(?s)(?:\s+|--[^\n]*|/\*.*?\*/)*+")
_DESCRIBE = regex.compile(
    r"(?is)DESC(?:RIBE)?\s+(?!(?:TABLE|FUNCTION|CATALOG|DATABASE|SCHEMA|NAMESPACE|QUERY|SELECT|WITH)\b)"
    r"(?:(EXTENDED|FORMATTED)\s+)?"
)
_SYNTAX_ERROR = regex.compile(r"(?s)found .* expected|error in SQL parser")
_EXPLAIN = regex.compile(r"(?i)EXPLAIN\s+(?:(?:EXTENDED|FORMATTED|CODEGEN|COST|ANALYZE|VERBOSE)\s+)?")


def rewrite_sql(sql: Any, references: Sequence[Any]) -> None:
    """Rewrite a SQL relation in place. `references` are the DataFrames that its text mentions."""
    known = catalog()
    _name_parameters(sql)
    original = known.original_text.get(sql.query, sql.query)
    key = _relation(original, sql, references).SerializeToString()
    sql.query = known.remember(("rewritten", key), lambda: _rewritten(original, sql, references))
    if sql.query != original:
        known.original_text[sql.query] = original
    if not regex.match(_LEADING_COMMENTS.pattern + r"(?i:SELECT|WITH|VALUES|\()", original):
        known.forget()  # the statement may change a view or a table


def _name_parameters(sql: Any) -> None:
    """A rule may repeat an expression, and a `?` in it would then take the next one's value."""
    marks = [token for token in tokenize(sql.query) if token.text == "?"] if sql.pos_arguments else []
    marks = [token for token in marks if token.token_type == TokenType.PLACEHOLDER]
    if marks and len(marks) == len(sql.pos_arguments):
        for number, mark in reversed(list(enumerate(marks))):
            sql.query = f"{sql.query[: mark.start]}:argument_{number} {sql.query[mark.end + 1 :]}"
            sql.named_arguments[f"argument_{number}"].CopyFrom(sql.pos_arguments[number])
        del sql.pos_arguments[:]


def _relation(text: str, sql: Any, references: Sequence[Any]) -> Any:
    query = proto.Relation(sql=proto.SQL(query=text, named_arguments=sql.named_arguments))
    return (
        proto.Relation(with_relations=proto.WithRelations(root=query, references=references))
        if references
        else query
    )


def _rewritten(text: str, sql: Any, references: Sequence[Any]) -> str:
    def ask(query: str) -> list[T.StructField]:
        return catalog().remembered_fields(_relation(query, sql, references))

    def column(parts: tuple[str, ...], plan_id: int | None) -> Expr:
        return Expr("COLUMN", detail=parts)

    parameters = {name: messages.read(value, column) for name, value in sql.named_arguments.items()}
    comments = _LEADING_COMMENTS.match(text)
    statement = text[comments.end() if comments else 0 :]
    if describe := _DESCRIBE.match(statement):
        return f"DESCRIBE TABLE {'EXTENDED ' * bool(describe[1])}{statement[describe.end() :]}"
    rewritten = with_room(lambda: _with_query_rewritten(statement, Queries(ask, parameters)))
    return text if rewritten == statement else rewritten


def _with_query_rewritten(statement: str, queries: Queries) -> str:
    """What comes before the query, such as CREATE VIEW v AS, is left as it was written."""
    if explain := _EXPLAIN.match(statement):
        return explain[0] + _with_query_rewritten(statement[explain.end() :], queries)
    tokens = tokenize(statement)
    _refuse_changes_in_place(tokens[0].text if tokens else "")
    start = _query_start(tokens)
    if start is None:
        if statement and not tokens:
            refuse_if_sail_reads(statement)
        return statement
    if (query := parse(tokens[start:], statement)) is None:
        refuse_if_sail_reads(statement[tokens[start].start :])
        return statement
    _refuse_changes_in_place(query.key)
    holder, before = exp.Paren(this=query), generate(query)
    lift_computed_sorts(holder)
    queries.rewrite(holder)
    after = generate(holder.this)
    if after == before and not has_doubled_quote(tokens[start:], statement):
        return statement
    return statement[: tokens[start].start] + after


def _refuse_changes_in_place(verb: str) -> None:
    if verb.upper() in ("UPDATE", "DELETE", "MERGE"):
        raise UnsupportedOperationException(
            f"[UNSUPPORTED_FEATURE] Spark's tables and views do not support {verb.upper()}. Make a changed "
            "copy with a query instead: CASE WHEN changes values, WHERE leaves rows out, and a JOIN merges. "
            "Changing rows in place needs real Apache Spark with Delta Lake or Iceberg."
        )


def refuse_if_sail_reads(query: str) -> None:
    """A query that sqlglot cannot read would run with no rewrites. If Sail cannot either, it says why."""
    try:
        catalog().session.client.schema_of(proto.Relation(sql=proto.SQL(query=query)))
    except PySparkException as error:
        if _SYNTAX_ERROR.search(str(error)):
            return
    raise needs_real_spark(
        f"Emberglass cannot read this SQL{where_unreadable(query)}. Look for a mistake, or put a name that "
        "is also a keyword in `backticks`. If the SQL is right, it"
    )


def _query_start(tokens: list[Token]) -> int | None:
    depth = 0
    for index, token in enumerate(tokens):
        opens = token.token_type == TokenType.L_PAREN
        follows_as = index == 0 or tokens[index - 1].token_type == TokenType.ALIAS
        is_from_first = index == 0 and token.token_type == TokenType.FROM
        if not depth and (token.token_type in _QUERY_STARTS or (opens and follows_as) or is_from_first):
            return index
        depth += opens - (token.token_type == TokenType.R_PAREN)
    return None
