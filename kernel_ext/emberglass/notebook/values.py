"""How Spark's values look in a notebook: an RDD shows its plan, and says that nothing has run."""

from functools import partial
from typing import Any

from IPython.display import display as ipython_display

from emberglass import views
from emberglass.api.frames import table
from emberglass.api.session import is_frame
from emberglass.notebook.cells import cells
from emberglass.notebook.source import call_from_cell

# The RDD class of the embedded engine, of PySpark 4 and of PySpark 3.
_RDD_MODULES = ("emberglass_engine.api.rdd", "pyspark.core.rdd", "pyspark.rdd")


def display(*values: object, **options: Any) -> Any:
    """IPython's display(), which also draws a Spark DataFrame as a table."""
    return ipython_display(*(table(value) if is_frame(value) else value for value in values), **options)


def show_plans_of_rdds(shell: Any) -> None:
    for module in _RDD_MODULES:
        shell.display_formatter.mimebundle_formatter.for_type_by_name(module, "RDD", _plan_bundle)


def _plan_bundle(rdd: Any) -> views.Bundle | None:
    card = cells.current.card if cells.current else None
    if cells.in_terminal or not (cells.automatic or (card and card.in_full)):
        return None
    from emberglass_engine.api.inspection import plan

    stages = call_from_cell(cells.shell, partial(plan, rdd), cells.current_file or "<cell>")
    # A cell that ran jobs has their card already, so the plan stays folded.
    bundle = views.plan_bundle(stages, expanded=not (card and card.has_content), cell_file=cells.current_file)
    # The plain text stays the RDD's repr, as on Spark.
    return {mime: data for mime, data in bundle.items() if mime != "text/plain"}
