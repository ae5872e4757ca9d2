"""Reads the plans of a SQL query from Spark's events: logical ones from text, the physical from a tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from emberglass_engine.apache.lineage import Json
from emberglass_engine.sql.events import Exchange, Operator, PlanNode, QueryPlans, QueryStage

_SECTION = re.compile(r"^== (.+) ==$", re.MULTILINE)
_BRANCH = re.compile(r"[ :]*[+:]- ")
_COLUMN_ID = re.compile(r"#\d+L?|,? \[plan_id=\d+\]")
_PARTITIONING = re.compile(r"(hash|range|RoundRobin)partitioning\((?:(.*), )?(\d+)\)", re.IGNORECASE)
# These only say how Spark runs their child.
_WRAPPERS = re.compile(r"WholeStageCodegen.*|InputAdapter|AdaptiveSparkPlan|\w+QueryStage")
_NOT_FUSED = ("InputAdapter", "Subquery", "ReusedSubquery", "SubqueryBroadcast")
_LONGEST_DETAIL = 1000


@dataclass(slots=True)
class PhysicalPlan:
    operators: list[Operator] = field(default_factory=list)
    stages: list[QueryStage] = field(default_factory=list)
    metrics: dict[int, tuple[int, Json]] = field(default_factory=dict)  # operator and metric, by accumulator


def read_plans(description: str, physical: PhysicalPlan) -> QueryPlans | None:
    """None unless spark.sql.ui.explainMode was "extended", since only that prints the logical plans."""
    parts = _SECTION.split(description)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    texts = [
        sections.get(f"{name} Logical Plan", "").strip("\n") for name in ("Parsed", "Analyzed", "Optimized")
    ]
    if not all(texts):
        return None
    # The analysed plan opens with its schema, if it has any columns.
    texts[1] = re.sub(r"\A(?![A-Z]\w* [\[(`]).+: .*\n(?=[A-Z~])", "", texts[1])
    logical, analysed, optimised = map(_read_tree, texts)
    return QueryPlans(logical, analysed, optimised, (), tuple(physical.operators), tuple(physical.stages))


def _read_tree(text: str) -> PlanNode:
    lines = text.splitlines()
    rows = [(0, lines[0])] + [(m.end(), line[m.end() :]) for line in lines[1:] if (m := _BRANCH.match(line))]
    built: list[tuple[int, PlanNode]] = []
    for depth, line in reversed(rows):
        inputs = []
        while built and built[-1][0] > depth:
            child_depth, child = built.pop()
            # A subquery, or a cached plan, is printed further in than the node's own inputs.
            inputs += [child] if child_depth == depth + 3 else []
        name, detail = _split(line)
        built.append((depth, PlanNode(name, detail, tuple(inputs))))
    return built[-1][1]


def _split(line: str) -> tuple[str, str]:
    text = _COLUMN_ID.sub("", line.lstrip("'!~*"))
    name = re.split(r"[ (\[]", text, maxsplit=1)[0]
    return name, text[len(name) :].strip()[:_LONGEST_DETAIL]


def read_physical(root: Json) -> PhysicalPlan:
    plan = PhysicalPlan()

    def add_stage(top: Json) -> int:
        """Returns its last operator."""
        nodes: list[Operator] = []
        parents: list[int] = []
        last = add(top, nodes, parents)
        for operator in nodes:
            plan.operators[operator.id] = operator._replace(stage=len(plan.stages))
        plan.stages.append(QueryStage(len(plan.stages), tuple(each.id for each in nodes), tuple(parents)))
        return last

    def add(node: Json, nodes: list[Operator], parents: list[int]) -> int:
        name, children = node["nodeName"].strip(), node["children"]
        if _WRAPPERS.fullmatch(name) and children:
            return add(children[0], nodes, parents)
        if name == "InMemoryTableScan":  # below it is the plan that filled the cache, which need not run
            children = []
        if name.endswith("Exchange") and name != "ReusedExchange":
            inputs = [add_stage(child) for child in children]
            parents += [plan.operators[each].stage for each in inputs]
        else:
            inputs = [add(child, nodes, parents) for child in children]
        detail = _COLUMN_ID.sub("", node["simpleString"]).partition(name)[2].strip()[:_LONGEST_DETAIL]
        operator = Operator(len(plan.operators), name, detail, tuple(inputs), -1, _exchange(name, detail))
        plan.operators.append(operator)
        nodes.append(operator)
        for metric in node["metrics"]:
            plan.metrics.setdefault(metric["accumulatorId"], (operator.id, metric))
        return operator.id

    add_stage(root)
    return plan


def _exchange(name: str, detail: str) -> Exchange | None:
    if name != "Exchange":
        return None
    if not (found := _PARTITIONING.match(detail)):
        return Exchange("gather", 1) if detail.startswith("SinglePartition") else None
    keys = tuple(re.split(r", (?![^()]*\))", found[2])) if found[2] else ()
    if found[1] == "range":
        return Exchange("range", int(found[3]), keys)
    return Exchange("hash" if keys else "round_robin", int(found[3]), keys)


def fused_operators(root: Json) -> dict[str, str]:
    """What each "WholeStageCodegen (n)" holds. A number that a cached plan uses as well is left out."""
    found: dict[str, set[str]] = {}
    for node in _walk(root):
        if node["nodeName"].startswith("WholeStageCodegen"):
            names = [inner["nodeName"].strip() for inner in _walk(node, _NOT_FUSED)][:0:-1]
            telling = [name for name in names if name not in ("Project", "ColumnarToRow")] or names
            found.setdefault(node["nodeName"], set()).add(", ".join(dict.fromkeys(telling)))
    return {name: texts.pop() for name, texts in found.items() if len(texts) == 1}


def _walk(root: Json, stop_at: tuple[str, ...] = ()) -> Iterator[Json]:
    pending = [root]
    while pending:
        if (node := pending.pop())["nodeName"] not in stop_at:
            yield node
            pending += node["children"]
