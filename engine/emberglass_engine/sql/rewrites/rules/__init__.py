"""The table of rewrites and refusals. Each module adds the rules for one kind of difference."""

# The order matters: arguments are given their types before a function's own rule sees them.
# ruff: noqa: I001
from emberglass_engine.sql.rewrites.rules import refusals, arguments
from emberglass_engine.sql.rewrites.rules import aggregates, arithmetic, casts, collections, conditions
from emberglass_engine.sql.rewrites.rules import dates, json, regexes, rounding, strings
from emberglass_engine.sql.rewrites.rules.table import RULES

__all__ = [
    *("RULES", "aggregates", "arguments", "arithmetic", "casts", "collections", "conditions"),
    *("dates", "json", "refusals", "regexes", "rounding", "strings"),
]
