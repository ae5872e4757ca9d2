"""Random functions and TABLESAMPLE in SQL text."""

import re
from itertools import count
from typing import Any

from sqlglot import exp

from emberglass_engine.sql import plans
from emberglass_engine.sql.randomness import draws
from emberglass_engine.sql.rewrites.text.dialect import generate, verbatim
from emberglass_engine.sql.sql_text import SqlText
from emberglass_engine.sql.sql_tree import (
    SqlTree,
    calls_in,
    is_grouped,
    number_rows,
    parsed,
    sources_of,
    wrap,
)

_NUMBER = f"{draws.NUMBERING}()"


def spread_expression(text: str, row: str, seed: int, keeps_first: bool, is_sort_key: bool) -> str:
    """`seed` is for the calls that have none."""
    holder = exp.Paren(this=parsed(text))
    calls = _draws(holder)
    for place, call in enumerate(calls):
        _replace(call, seed + place, row, keeps_first, is_sort_key)
    return generate(holder.this) if calls else text


def spread_query(relation: plans.Relation, oracle: plans.Oracle) -> bool:
    """False if numbers that would repeat are left."""
    tree = SqlTree(relation, oracle)
    if tree.root is None:
        text = SqlText(plans.sql_of(relation).query)
        return not (
            text.is_query and re.search(r"\b(rand|randn|random) \( [^)]|tablesample", " ".join(text.words))
        )
    seeds = (draws.seed_for(relation.common.plan_id, place) for place in count())
    samples = list(tree.root.find_all(exp.TableSample))
    for sample in samples:
        _sample_as_subquery(sample, next(seeds))
    selects = [select for select in tree.root.find_all(exp.Select, bfs=False) if _draws(select)]
    repeats = bool(samples) or any(
        _has_seed(call) for select in selects if sources_of(select) for call in _draws(select)
    )
    for select in reversed(selects):
        _spread_select(select, tree, next(seeds), draws.has_whole_first_batch(relation))
    return not (samples or selects) or tree.save() or not repeats


def _draws(node: Any) -> list[Any]:
    """Without a seed, uniform, randstr and the calls in a lambda are left as they are."""
    calls = (call for call in calls_in(node) if call.name.lower() in draws.FUNCTIONS)
    return [
        call
        for call in calls
        if _has_seed(call) or not (draws.FUNCTIONS[call.name.lower()] or _in_lambda(call))
    ]


def _in_lambda(call: Any) -> bool:
    return call.find_ancestor(exp.Lambda) is not None


def _has_seed(call: Any) -> bool:
    return len(call.expressions) > draws.FUNCTIONS[call.name.lower()]


def _replace(call: Any, seed: int, row: str, keeps_first: bool, is_sort_key: bool) -> None:
    arguments = [generate(argument) for argument in call.expressions] or [str(seed)]
    value = draws.drawn(call.name.lower(), arguments, row, keeps_first, _in_lambda(call))
    call.replace(verbatim(draws.as_sort_key(value) if is_sort_key else value))


def _sample_as_subquery(sample: Any, seed: int) -> None:
    source, given = sample.parent, {name: generate(value) for name, value in sample.args.items() if value}
    draw = f"rand({given.get('seed', seed)})"
    if "percent" in given:
        clause = f"WHERE {draw} < double({given['percent']}) / 100D"
    elif "bucket_numerator" in given and "bucket_field" not in given:
        clause = f"WHERE {draw} < double({given['bucket_numerator']}) / {given['bucket_denominator']}"
    else:
        return
    sample.pop()
    wrap(source, "*", clause)


def _spread_select(select: Any, tree: SqlTree, seed: int, keeps_first: bool) -> None:
    tree.spell_out_columns(select, _draws)
    group = _group_identity(select) if is_grouped(select) else None
    row = None
    for place, call in enumerate(_draws(select)):
        clause = call.find_ancestor(exp.Where, exp.Group, exp.Order, exp.Window, exp.Select)
        is_sort_key = isinstance(clause, exp.Order)
        if not sources_of(select):
            _replace(call, seed + place, "0L", True, is_sort_key)
        elif group and not isinstance(clause, exp.Where | exp.Group):
            _replace(call, seed + place, group, False, is_sort_key)
        else:
            row = row or _number_rows(select)
            _replace(call, seed + place, ", ".join(row), keeps_first and len(row) == 1, is_sort_key)


def _number_rows(select: Any) -> list[str]:
    if select.args.get("laterals"):  # one row of a source becomes many
        return [_NUMBER]
    row = number_rows(select, f"{draws.POSITION}_")
    # A hash passes over the nulls of an outer join.
    return row if len(row) == 1 else [f"coalesce({position}, -1L)" for position in row]


def _group_identity(select: Any) -> str:
    aliases = {item.alias.lower() for item in select.expressions}
    keys = select.args["group"].expressions if select.args.get("group") else []
    parts = [key for key in keys if not (isinstance(key, exp.Column) and key.name.lower() in aliases)]
    parts = [key for key in parts if not isinstance(key, exp.Rollup | exp.Cube | exp.GroupingSets)]
    parts += [item.unalias() for item in select.expressions if not item.find(exp.Window, exp.Select)]
    texts = [f"coalesce(CAST({generate(part)} AS STRING), 'null')" for part in parts if not _draws(part)]
    return ", ".join(texts) or "0"
