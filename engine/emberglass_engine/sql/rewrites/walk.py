"""Applies the rules to an expression, from its leaves up."""

from collections.abc import Callable, Mapping
from functools import partial

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import cast_chains, names, nans
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.rules import RULES
from emberglass_engine.sql.rewrites.tree import INT, Expr, alias, element_type
from emberglass_engine.sql.rewrites.twins import Twins

FindType = Callable[[], T.DataType | None]


def rewrite(node: Expr, variables: Mapping[str, FindType] | None = None, is_grouped: bool = False) -> Expr:
    """The same object comes back if no rule matched."""
    return nans.mended(node, _with_rules_applied(node, variables or {}, is_grouped))


def _with_rules_applied(node: Expr, variables: Mapping[str, FindType], is_grouped: bool) -> Expr:
    if node.op == "VARIABLE":
        node.find_type = variables.get(node.detail[0])
        return node
    args = list(node.args)
    for index, arg in enumerate(args):
        if arg.op != "LAMBDA":
            step = _with_rules_applied if nans.can_wait(node, index, is_grouped) else rewrite
            args[index] = step(arg, variables, is_grouped)
    for index, arg in enumerate(args):
        if arg.op == "LAMBDA":
            parameters = {
                name: partial(_parameter_type, node.op, args, place) for place, name in enumerate(arg.detail)
            }
            args[index] = arg.with_args(rewrite(arg.args[0], {**variables, **parameters}, is_grouped))
        elif node.op == "struct" and arg is not node.args[index] and arg.op != "ALIAS":
            was = node.args[index]
            field = was.detail[-1] if was.op == "COLUMN" else was.args[1].value if was.op == "GET" else None
            args[index] = alias(arg, field if isinstance(field, str) else f"col{index + 1}")
    node = node.with_args(*args)
    if node.op not in catalog().user_functions:
        for rule in RULES.get(node.op, ()):
            if rule.takes(len(node.args)):
                before, node = node, rule.apply(node, *node.args) or node
                if node.op != before.op:
                    break
    return cast_chains.cut_if_long(node)


def rewrite_root(node: Expr, twins: Twins, is_shown: bool, is_grouped: bool) -> Expr:
    """Rewrite a whole expression. One that is shown as a column keeps its name."""
    rewritten = twins.tell_apart(rewrite(node, is_grouped=is_grouped))
    if not is_shown or node.op == "ALIAS" or (rewritten is node and not names.is_misnamed(node)):
        return rewritten
    name = names.column_name(node)
    return rewritten if name is None else alias(rewritten, name)


def _parameter_type(function: str, args: list[Expr], place: int) -> T.DataType | None:
    first = args[0].type
    if isinstance(first, T.MapType):
        owner = args[1].type if place == 2 else first
        return first.keyType if place == 0 else getattr(owner, "valueType", None)
    if function in ("aggregate", "reduce"):
        return element_type(args[0]) if place else args[1].type
    if place and function in ("transform", "filter"):
        return INT
    return element_type(args[min(place, 1) if function == "zip_with" else 0])
