"""The table of rewrites and refusals. Each module adds the rules for one kind of difference."""

from importlib import import_module

from emberglass_engine.sql.rewrites.rules.table import RULES

__all__ = ["RULES"]

# A call meets its rules in this order, so its arguments have their types before its own rule sees them.
_KINDS = (
    *("refusals", "arguments", "casts", "conditions", "arithmetic", "powers", "rounding"),
    *("strings", "formatting", "regexes", "json", "local_time", "dates", "collections", "hashes", "ordering"),
    *("aggregates", "distinct_counts", "interval_units", "windows"),
)

for _kind in _KINDS:
    import_module(f"{__name__}.{_kind}")
