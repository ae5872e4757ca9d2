"""Where Sail would answer differently from Spark, the plan is rewritten on its way there, or refused.

An expression arrives as a Connect message (`messages`) or as SQL text (`text`). Both are read into one
small tree (`tree`), so each rule (`rules`) is written once. What no rule matches is sent as it came.
"""

from typing import Any


def rewrite_plan(plan: Any, session: Any) -> Any:
    """Make a Connect plan mean on Sail what it means on Spark. The plan is changed in place."""
    from emberglass_engine.sql.rewrites import plans

    plans.rewrite(plan, session)
    return plan


def install() -> None:
    """Replace the DataFrame methods that Sail lacks or gets wrong by compositions of the others."""
    from emberglass_engine.sql.rewrites import methods

    methods.install()
