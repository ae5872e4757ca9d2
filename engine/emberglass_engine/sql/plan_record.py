"""Turns the text of Sail's explanations into the plans of a query's record."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from emberglass_engine.sql.events import Exchange, Operator, OptimiserStep, PlanNode, QueryPlans, QueryStage
from emberglass_engine.sql.order.tools import NO_LIMIT
from emberglass_engine.sql.plan_names import HIDDEN, Names, inputs_first, parse_tree, split_list

_SCANS = ("DataSourceExec", "PythonDataSourceExec")
_PASSED_ON = re.compile(r"(#\d+|[\w ]+|\w+\([^@]*\))@\d+ as ")
_NUMBERING = ("MonotonicIdExec", "SparkPartitionIdExec", "RepartitionExec", "ExplicitRepartitionExec")
_SORTS = ("SortExec", "SortPreservingMergeExec")


def query_plans(steps_text: str, executed_text: str, sources: list[str]) -> QueryPlans:
    """From the "codegen" explanation of the user's plan, and the "extended" one of what ran."""
    parts = re.split(
        r"^(\w[\w ()]*):\n", steps_text.partition("\n== Physical Plan ==")[0], flags=re.MULTILINE
    )
    sections = [
        (title, parse_tree(body))
        for title, body in zip(parts[1::2], parts[2::2], strict=True)
        if not body.startswith("SAME TEXT") and ("logical_plan" in title or title == "physical_plan")
    ]
    logical, physical_as_written = sections[0][1], dict(sections)["physical_plan"]
    names = Names(logical, physical_as_written)
    titles = [title for title in parts[1::2] if "logical_plan" in title]
    analysis = set(titles[: titles.index("analyzed_logical_plan") + 1]) - {"logical_plan"}
    analysed, steps = logical, list[OptimiserStep]()
    for title, plan in sections[:-1]:
        if title in analysis and not steps:
            analysed = plan
        elif title != "logical_plan":
            steps.append(OptimiserStep(title.rpartition(" ")[2], _readable(plan, names, sources)))
    optimised = steps[-1].plan if steps else _readable(analysed, names, sources)
    executed = extended_sections(executed_text)
    own = Counter(_signature(node, names) for node in inputs_first(physical_as_written))
    physical = _operators(executed["Physical"], executed["Parsed Logical"], own, sources)
    return QueryPlans(
        _readable(logical, names, sources),
        _readable(analysed, names, sources),
        optimised,
        tuple(steps),
        physical,
        _stages(physical),
    )


def extended_sections(text: str) -> dict[str, PlanNode]:
    parts = re.split(r"^== (.+) Plan ==\n", text, flags=re.MULTILINE)
    # The analysed plan opens with a line of types.
    bodies = (re.sub(r"\A(#\d+: .*)?\n", "", body) for body in parts[2::2])
    return {title: parse_tree(body) for title, body in zip(parts[1::2], bodies, strict=True)}


def readable_explanation(extended: str, physical_only: bool) -> str:
    """What `explain()` prints."""
    sections = extended_sections(extended)
    names = Names(sections["Parsed Logical"], sections["Physical"])

    def lines(node: PlanNode, depth: int) -> Iterator[str]:
        detail = _detail(node, names)
        yield "  " * depth + node.name + (f": {detail}" if detail else "")
        for child in node.inputs:
            yield from lines(child, depth + 1)

    shown = {"Physical": sections["Physical"]} if physical_only else sections
    return "\n".join(
        f"== {title} Plan ==\n" + "\n".join(lines(plan, 0)) + "\n" for title, plan in shown.items()
    )


def _detail(node: PlanNode, names: Names) -> str:
    if node.name == "Projection":
        return names.restore_list(node.detail)
    if node.name == "ProjectionExec":
        return names.restore_list(node.detail.removeprefix("expr=[").removesuffix("]"))
    if node.name == "AggregateExec":
        keys = re.compile(r"(?<=gby=\[).*(?=\], aggr=)")
        return names.restore(keys.sub(lambda match: names.restore_list(match[0]), node.detail))
    return names.restore(node.detail).removeprefix("?table?").strip()


def _readable(root: PlanNode, names: Names, sources: list[str]) -> PlanNode:
    scans = sum(node.name == "TableScan" for node in inputs_first(root))
    labels = iter(sources if scans == len(sources) else ())

    def convert(node: PlanNode) -> PlanNode:
        inputs, detail = tuple(map(convert, node.inputs)), _detail(node, names)
        if node.name == "TableScan" and (label := next(labels, None)) and node.detail.startswith("?table?"):
            detail = f"{label} {detail}".strip()
        # Sail numbers the columns at each source and view, by projections that the user never wrote.
        numbering = all(
            re.fullmatch(r"\S+\.(#\d+|[^#]+ AS #\d+|#\d+ AS [^#]+)", i) for i in split_list(node.detail)
        )
        if node.name == "Projection" and " AS " not in detail:
            below = inputs[0]
            scan = below.name in ("TableScan", "SubqueryAlias") and "projection=" not in below.detail
            if (numbering and scan and " AS " in node.detail) or (below.name, below.detail) == (
                "Projection",
                detail,
            ):
                return below
        return PlanNode(node.name, detail, inputs)

    return convert(root)


def _signature(node: PlanNode, names: Names) -> tuple[str, str]:
    """Enough to find an operator again in the plan that has the order fixed."""
    first_key = re.search(r"\[(.*?) (ASC|DESC)", names.restore(node.detail)) if node.name in _SORTS else None
    return ("sort", first_key[1]) if first_key else (node.name, "")


def _operators(
    root: PlanNode, logical: PlanNode, own: Counter[tuple[str, str]], sources: list[str]
) -> tuple[Operator, ...]:
    """Ids count from 1, inputs first, as those of Sail's metrics do. `own` are the user's operators."""
    names = Names(logical, root)
    operators: list[Operator] = []
    stage_ids = count(1)

    def visit(node: PlanNode, stage: int) -> int:
        exchange = _exchange(node, names)
        inputs = tuple(visit(child, next(stage_ids) if exchange else stage) for child in node.inputs)
        detail = _detail(node, names)
        if node.name in _SCANS and len(set(sources)) == 1:
            detail = f"{sources[0]} {detail}"
        signature = _signature(node, names)
        if node.name in _SORTS:
            added = signature not in own
            detail = re.sub(rf", {HIDDEN.pattern} ASC", "", detail)
        elif node.name == "MapPartitionsExec":
            added, own[signature] = own[signature] <= 0, own[signature] - 1
        else:
            added = node.name in _NUMBERING and bool(HIDDEN.search(detail))
            added |= node.name == "GlobalLimitExec" and detail.endswith(f"fetch={NO_LIMIT}")
        items = split_list(node.detail[len("expr=[") : -1])
        renames = node.name == "ProjectionExec" and all(map(_PASSED_ON.match, items))
        name = node.name.removesuffix("Exec")
        operators.append(Operator(len(operators) + 1, name, detail, inputs, stage, exchange, added, renames))
        return len(operators)

    visit(root, 0)
    ends = {operator.stage: operator.id for operator in operators}
    numbers = {stage: number for number, stage in enumerate(sorted(ends, key=ends.__getitem__))}
    return tuple(operator._replace(stage=numbers[operator.stage]) for operator in operators)


def _exchange(node: PlanNode, names: Names) -> Exchange | None:
    if match := re.search(r"partitioning=Hash\(\[(.*)\], (\d+)\)", node.detail):
        return Exchange("hash", int(match[2]), tuple(map(names.restore, split_list(match[1]))))
    if match := re.search(r"partitioning=RoundRobin\w*\((\d+)\)", node.detail):
        return Exchange("round_robin", int(match[1]))
    if node.name == "SortPreservingMergeExec":
        keys = node.detail[1 : node.detail.rindex("]")]
        return Exchange(
            "merge", 1, tuple(key for key in map(names.restore, split_list(keys)) if not HIDDEN.match(key))
        )
    return Exchange("gather", 1) if node.name == "CoalescePartitionsExec" else None


def _stages(operators: tuple[Operator, ...]) -> tuple[QueryStage, ...]:
    stages = []
    for stage in sorted({operator.stage for operator in operators}):
        own = [operator for operator in operators if operator.stage == stage]
        parents = (
            operators[child - 1].stage for operator in own if operator.exchange for child in operator.inputs
        )
        stages.append(QueryStage(stage, tuple(operator.id for operator in own), tuple(parents)))
    return tuple(stages)
