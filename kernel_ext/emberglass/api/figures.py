"""matplotlib figures for lab reports. Each function returns a Figure; `savefig` writes it."""

from typing import Any

from matplotlib.figure import Figure

from emberglass.api.records import Jobs, records_of
from emberglass.api.session import is_rdd
from emberglass.views import figures
from emberglass.views.figures import speedup

__all__ = ["dag", "partition_sizes", "speedup", "timeline"]


def timeline(jobs: Jobs = None) -> Figure:
    """A lane per worker and a bar per task, in the colour of its partition."""
    return figures.timeline(records_of(jobs))


def partition_sizes(jobs: Jobs = None) -> Figure:
    """Records per partition after each of the last job's steps, or its last eight."""
    return figures.partition_sizes(records_of(jobs))


def dag(source: Any = None) -> Figure:
    """The card's DAG: of the last of these jobs or, given an RDD, of its plan."""
    if not is_rdd(source):
        return figures.dag(records_of(source))
    from emberglass_engine.api.inspection import plan

    return figures.plan(plan(source))
