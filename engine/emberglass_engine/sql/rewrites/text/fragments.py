"""An expression in a DataFrame program, as in `df.filter("age > 20")`."""

from collections.abc import Callable

from pyspark.sql.connect import proto
from sqlglot import exp

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.text.dialect import parse, tokenize
from emberglass_engine.sql.rewrites.text.expressions import Reader
from emberglass_engine.sql.rewrites.text.queries import Queries
from emberglass_engine.sql.rewrites.text.statements import refuse_if_sail_reads
from emberglass_engine.sql.rewrites.tree import Expr


def read_fragment(text: str, column: Callable[[tuple[str, ...]], Expr]) -> Expr:
    statement = f"SELECT {text}"
    query = parse(tokenize(statement), statement)
    if query is None:
        refuse_if_sail_reads(statement)
    if not isinstance(query, exp.Select) or [*query.iter_expressions()] != query.expressions[:1]:
        return Expr("OTHER", source=text, find_type=lambda: None)  # an error, which Sail will report
    queries = Queries(lambda sql: catalog().remembered_fields(proto.Relation(sql=proto.SQL(query=sql))), {})
    queries.rewrite(query.expressions[0], lambda parts: column(parts).type)
    return Reader(column).read(query.expressions[0])
