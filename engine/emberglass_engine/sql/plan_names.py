"""Puts the user's names back into Sail's plans, where every column is a number such as `#7`."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from pyspark.sql.types import StructType

from emberglass_engine.sql import plans
from emberglass_engine.sql.arrow_source import ArrowFiles
from emberglass_engine.sql.events import PlanNode

HIDDEN = re.compile(r"<(row|partition|range) number>")
_COLUMN = re.compile(r"(?:(?:\?table\?|\w+)\.)?#(\d+)(?:@\d+)?")
_LITERAL = re.compile(
    r"\b(?:U?Int\d+|Float\d+|Boolean|Date32|(?:Large)?Utf8(?:View)?)\((\"[^\"]*\"|[^()]*)\)"
)
_PASS_COLUMNS_ON = ("Filter", "SubqueryAlias", "Sort", "Limit", "Union", "Join")
_STRING = r'"[^"]*"'


def spell_out_names(root: plans.Relation, schema_of: Callable[[plans.Relation], StructType]) -> None:
    """Change a plan, for explaining only, so that Sail prints names that it would otherwise keep to itself.

    Sail prints an alias, but not a name given by withColumn or a rename. The physical plan stays the same.
    """
    for relation in reversed(list(plans.relations_in(root))):
        kind, body = plans.kind_of(relation), plans.body_of(relation)
        if kind == "with_columns":
            for alias in body.aliases:
                if not alias.expr.HasField("alias"):
                    alias.expr.CopyFrom(proto.Expression(alias={"expr": alias.expr, "name": alias.name}))  # type: ignore[arg-type]
        elif kind in ("to_df", "with_columns_renamed"):
            with suppress(PySparkException):
                old, new = schema_of(body.input).names, schema_of(relation).names
                if len({name.lower() for name in old}) == len(old):
                    aliases = [
                        {"alias": {"expr": plans.column(a), "name": [b]}}
                        for a, b in zip(old, new, strict=True)
                    ]
                    relation.project.CopyFrom(proto.Project(input=body.input, expressions=aliases))  # type: ignore[arg-type]


def source_labels(root: plans.Relation) -> list[str]:
    """What each scan of the plan reads, from left to right."""
    labels = []
    for leaf in plans.relations_in(root):
        if files := ArrowFiles.read_by(leaf):
            labels.append(files.label)
        elif leaf.HasField("local_relation"):
            labels.append("list")
        elif leaf.HasField("read"):
            source = leaf.read.data_source
            labels.append(
                leaf.read.named_table.unparsed_identifier or source.format.removeprefix("emberglass_")
            )
    return labels[::-1]


def parse_tree(text: str) -> PlanNode:
    """One operator to a line, indented by two spaces for each level."""
    stack: list[tuple[int, str, list[PlanNode]]] = [(-1, "", [])]

    def close_to(indent: int) -> None:
        while stack[-1][0] >= indent:
            _, line, inputs = stack.pop()
            name, _, detail = line.partition(":")
            stack[-1][2].append(PlanNode(name, detail.strip(), tuple(inputs)))

    for line in text.strip().splitlines():
        indent = len(line) - len(line.lstrip(" "))
        if len(stack) > 1 and (indent == 0 or indent > stack[-1][0] + 2):  # a line break inside a literal
            stack[-1] = (stack[-1][0], f"{stack[-1][1]} {line}", stack[-1][2])
            continue
        close_to(indent)
        stack.append((indent, line.strip(), []))
    close_to(0)
    return stack[0][2][0]


def inputs_first(node: PlanNode) -> Iterator[PlanNode]:
    for child in node.inputs:
        yield from inputs_first(child)
    yield node


def split_list(text: str) -> list[str]:
    """At the commas outside brackets and strings."""
    items, depth, start = [], 0, 0
    for match in re.finditer(rf"{_STRING}|[()\[\]{{}}]|, ", text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0] == ", " and depth == 0:
            items.append(text[start : match.start()])
            start = match.end()
    return [*items, text[start:]] if text else []


class Names:
    """The name of each numbered column, worked out from the logical plan as it was first written."""

    def __init__(self, logical: PlanNode, physical: PlanNode) -> None:
        self._names: dict[str, str] = {}
        results = dict(re.findall(r"#(\d+)@\d+ as (.*?)(?=, #\d+@|\]$)", physical.detail))
        for node in inputs_first(logical):
            if _reads_range(node):
                for number in _COLUMN.findall(re.sub(r" AS #\d+", "", node.detail)):
                    self._names.setdefault(number, "id")
            for item in split_list(node.detail) if node.name == "Projection" else ():
                if match := re.fullmatch(r"(.*) AS #(\d+)", item, re.DOTALL):
                    self._define(match[2], match[1])
        self._names |= {number: name for number, name in results.items() if "__emberglass" not in name}

    def _define(self, number: str, expression: str) -> None:
        value, _, alias = expression.partition(" AS ")
        if source := _COLUMN.fullmatch(value):
            if alias.startswith("__emberglass_column"):
                expression = value
            elif alias:  # an operator such as MonotonicId makes a column, and only the next step names it
                self._names.setdefault(source[1], self._name_for(expression))
        self._names.setdefault(number, self._name_for(expression))

    def _name_for(self, expression: str) -> str:
        value, _, alias = expression.rpartition(" AS ")
        if value and alias.count(")") == alias.count("("):
            return self.restore(alias)
        plain = re.fullmatch(r"(?:\?table\?|\w+)\.([^#]*)", expression)
        return plain[1] if plain else self.restore(expression)

    def restore(self, text: str) -> str:
        def named(match: re.Match[str]) -> str:
            return match[0] if match[1] is None else self._names.get(match[1], f"column {match[1]}")

        text = re.sub(r"(?<=[\w>])@[0-9a-z]{20,}(?=\()", "", text)  # a UDF's hash
        text = re.sub(r"(?<=[\w)\]])@\d+\b", "", text)
        text = _LITERAL.sub(r"\1", re.sub(f"{_STRING}|{_COLUMN.pattern}", named, text)).replace(
            "?table?.", ""
        )
        return re.sub(r"__emberglass_(row|partition|range)\d*", r"<\1 number>", text)

    def restore_list(self, text: str) -> str:
        """Of a projection, where `a AS a` would be most of it."""
        items = []
        for item in split_list(text):
            match = re.fullmatch(r"(.*) (?:AS|as) ((?:#\d+|[^()]*|[^()]*\(.*\))?)", item, re.DOTALL)
            if (
                match
                and match[2].count("(") == match[2].count(")")
                and match[1].count("(") == match[1].count(")")
            ):
                name = self.restore(match[2])
                value = self.restore(match[1]).removesuffix(f" AS {name}")
                item = name if value == name else f"{value} AS {name}"
            items.append(self.restore(item))
        return ", ".join(item for item in items if not HIDDEN.fullmatch(item))


def _reads_range(node: PlanNode) -> bool:
    """Whether a column that it uses, and that no projection has named, can only be that of a range."""
    unnamed = [child for child in node.inputs if child.name != "Projection"]
    return bool(unnamed) and all(
        child.name == "Range" or (child.name.endswith(_PASS_COLUMNS_ON) and _reads_range(child))
        for child in unnamed
    )
