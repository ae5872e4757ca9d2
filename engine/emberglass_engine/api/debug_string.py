"""An RDD and its lineage as text, in the shape of Spark's toDebugString."""

from emberglass_engine.host import host
from emberglass_engine.lineage.dependency import ShuffleDependency
from emberglass_engine.lineage.pipeline import PipelinedRDD
from emberglass_engine.lineage.rdd import RDD


def describe(rdd: RDD) -> str:
    call = rdd.steps[-1].call
    kind = "PythonRDD" if isinstance(rdd, PipelinedRDD) else type(rdd).__name__
    place = f"{host.file_label(call.site.file)}:{call.site.line}" if call.site else "<unknown>"
    return f"{rdd.name + ' ' if rdd.name else ''}{kind}[{rdd.id}] at {call.operation} at {place}"


def debug_string(rdd: RDD) -> str:
    """A line per RDD, parents below. Each shuffle begins a new, indented stage with its partition count."""
    lines = []
    pending = [(rdd, "", True)]
    while pending:
        current, margin, starts_stage = pending.pop()
        text = f"{describe(current)} [{current.storage.description if current.storage else ''}]"
        if starts_stage:
            count = f"({len(current.partitions)})"
            head = f"{margin.rstrip()[:-1]}+-" if lines else ""
            lines.append(f"{head}{count} {text}")
            margin = " " * len(head) + " |" + " " * (len(count) - 1)
        else:
            lines.append(margin + text)
        pending += [
            (dep.rdd, margin, isinstance(dep, ShuffleDependency)) for dep in current.dependencies[::-1]
        ]
    return "\n".join(lines)
