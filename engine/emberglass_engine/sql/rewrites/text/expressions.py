"""sqlglot's expressions, read into the tree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pyspark.sql import types as T
from sqlglot import exp

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.inference import parse_type
from emberglass_engine.sql.rewrites.text.dialect import generate
from emberglass_engine.sql.rewrites.text.templates import holes_of
from emberglass_engine.sql.rewrites.text.writing import field_name
from emberglass_engine.sql.rewrites.tree import BOOLEAN, Expr, alias, call, lit

_CALLS: dict[type, tuple[str, tuple[str, ...]]] = {
    kind: (op, ("this", "expression"))
    for kind, op in {
        exp.Add: "+",
        exp.Sub: "-",
        exp.Mul: "*",
        exp.Div: "/",
        exp.Mod: "%",
        exp.IntDiv: "div",
        exp.EQ: "==",
        exp.NEQ: "!=",
        exp.LT: "<",
        exp.LTE: "<=",
        exp.GT: ">",
        exp.GTE: ">=",
        exp.NullSafeEQ: "<=>",
        exp.And: "and",
        exp.Or: "or",
        exp.Not: "not",
        exp.Neg: "negative",
        exp.BitwiseAnd: "&",
        exp.BitwiseOr: "|",
        exp.BitwiseXor: "^",
        exp.BitwiseNot: "~",
        exp.Like: "like",
        exp.ILike: "ilike",
        exp.RegexpLike: "rlike",
        exp.DPipe: "concat",
    }.items()
} | {
    exp.Between: ("between", ("this", "low", "high")),
    exp.Substring: ("substring", ("this", "start", "length")),
    exp.StrPosition: ("locate", ("substr", "this", "position")),
    exp.Overlay: ("overlay", ("this", "expression", "from_", "for_")),
}
_FIRST_ARGUMENT_IS_A_UNIT = {"timestampdiff", "timestampadd", "datediff", "date_diff", "dateadd", "date_add"}
_CONSTANTS = (exp.HexString, exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentUser)


@dataclass
class Reader:
    column: Callable[[tuple[str, ...]], Expr]
    parameters: Mapping[str, Expr] = field(default_factory=dict)

    def read(self, node: Any) -> Expr:
        while isinstance(node, exp.Paren):
            node = node.this
        special = getattr(self, f"_{'cast' if isinstance(node, exp.Cast) else node.key}", None)
        found: Expr | None = special(node) if special else None
        if found:
            return found
        if type(node) in _CALLS and not (isinstance(node.args.get("expression"), exp.Any | exp.All)):
            op, slots = _CALLS[type(node)]
            args = (self.read(node.args[slot]) for slot in slots if node.args.get(slot))
            found = call(node.meta.get("name", op), *args)
            return call("not", found) if node.args.get("negate") else found
        if isinstance(node, _CONSTANTS):
            label = f"{generate(node).lower().removesuffix('()')}()" if isinstance(node, exp.Func) else None
            return Expr("CONSTANT", source=generate(node), label=label)
        is_condition = isinstance(node, exp.Predicate | exp.Escape)
        return self._template("OTHER", node, find_type=(lambda: BOOLEAN) if is_condition else None)

    def _template(self, op: str, node: Any, **more: Any) -> Expr:
        return Expr(op, tuple(map(self.read, holes_of(node))), source=node, **more)

    def _literal(self, node: Any) -> Expr:
        return lit(node.this) if node.is_string else _number(node.this)

    def _rawstring(self, node: Any) -> Expr:
        return lit(node.this)

    def _boolean(self, node: Any) -> Expr:
        return lit(bool(node.this))

    def _null(self, node: Any) -> Expr:
        return lit(None)

    def _neg(self, node: Any) -> Expr | None:
        inner = node.this
        if isinstance(inner, exp.Literal) and not inner.is_string:
            return _number(f"-{inner.this}")
        suffixed = self._cast(inner) if isinstance(inner, exp.Cast) and _is_suffixed(inner) else None
        return lit(-suffixed.value, suffixed.type) if suffixed and suffixed.op == "LITERAL" else None

    def _concat(self, node: Any) -> Expr:
        """Texts side by side are one."""
        return lit("".join(part.name for part in node.expressions))

    def _interval(self, node: Any) -> Expr:
        amount, unit = node.name, node.text("unit").upper().removesuffix("S")
        label = f"INTERVAL '{amount.zfill(2) if unit in ('HOUR', 'MINUTE', 'SECOND') else amount}' {unit}"
        return Expr("CONSTANT", source=generate(node), label=names.escape(label) if unit else None)

    def _placeholder(self, node: Any) -> Expr:
        given = self.parameters.get(node.name)
        if given is not None and given.op == "LITERAL":
            return lit(given.value, given.type)
        return Expr("OTHER", source=node, find_type=lambda: given.type if given else None)

    def _column(self, node: Any) -> Expr:
        if isinstance(node.this, exp.Star):
            return self._star(node)
        return self.column(tuple(part.name for part in node.parts))

    def _star(self, node: Any) -> Expr:
        return Expr("STAR", source=node, label="1", find_type=lambda: None)

    def _identifier(self, node: Any) -> Expr:
        return Expr("VARIABLE", detail=(node.name,))

    def _lambda(self, node: Any) -> Expr:
        parameters = tuple(parameter.name for parameter in node.expressions)
        for name in node.this.find_all(exp.Identifier):
            name.meta["is_variable"] = name.name in parameters
        return Expr("LAMBDA", (self.read(node.this),), parameters)

    def _dot(self, node: Any) -> Expr | None:
        if isinstance(node.expression, exp.Identifier):
            return self.read(node.this)[node.expression.name]
        return Expr("OTHER", source=generate(node), find_type=lambda: None)

    def _bracket(self, node: Any) -> Expr:
        return self.read(node.this)[self.read(node.expressions[0])]

    def _alias(self, node: Any) -> Expr:
        return alias(self.read(node.this), node.alias)

    def _aliases(self, node: Any) -> Expr:
        return self._template("ALIAS", node, detail=node.expressions[0].name)

    def _cast(self, node: Any) -> Expr | None:
        to, value = parse_type(generate(node.to)), self.read(node.this)
        if to is None:
            return None
        if _is_suffixed(node) and isinstance(to, T.NumericType):
            number = Decimal(node.this.name)
            exact = isinstance(to, T.DecimalType)
            return lit(
                number if exact else int(number) if isinstance(to, T.IntegralType) else float(number), to
            )
        cast = value.cast(to, or_null=isinstance(node, exp.TryCast))
        if isinstance(value.value, str) and not node.meta.get("spelled_out"):
            cast.label = f"{to.simpleString().upper()} '{{0}}'"
        return cast

    def _case(self, node: Any) -> Expr:
        subject, args = node.this and self.read(node.this), []
        for branch in node.args["ifs"]:
            test = self.read(branch.this)
            args += [subject.equals(test) if subject else test, self.read(branch.args["true"])]
        return call("when", *args, *([self.read(node.args["default"])] if node.args.get("default") else []))

    def _is(self, node: Any) -> Expr:
        value = self.read(node.this)
        if isinstance(node.expression, exp.Null):
            return call("isnotnull" if node.args.get("negate") else "isnull", value)
        return call("<=>", value, self.read(node.expression))

    def _not(self, node: Any) -> Expr | None:
        is_null_test = isinstance(node.this, exp.Is) and isinstance(node.this.expression, exp.Null)
        return call("isnotnull", self.read(node.this.this)) if is_null_test else None

    def _nullsafeneq(self, node: Any) -> Expr:
        return call("not", call("<=>", self.read(node.this), self.read(node.expression)))

    def _in(self, node: Any) -> Expr | None:
        return call("in", *map(self.read, [node.this, *node.expressions])) if node.expressions else None

    def _tuple(self, node: Any) -> Expr:
        parts = tuple(map(self.read, node.expressions))
        fields = (f"{names.escape(field_name(part, at + 1))}, {{{at}}}" for at, part in enumerate(parts))
        return Expr("struct", parts, label=f"named_struct({', '.join(fields)})")

    def _like(self, node: Any) -> Expr | None:
        """`x LIKE ANY (...)`, and with SOME or ALL."""
        if not isinstance(node.expression, exp.Any | exp.All):
            return None
        listed = node.expression.this
        patterns = listed.expressions if isinstance(listed, exp.Tuple) else [listed]
        args = [self.read(each) for each in (node.this, *patterns)]
        op = f"{'not' * bool(node.args.get('negate'))}like{node.expression.key}"
        return Expr(
            op, tuple(call("lower", a) if node.key == "ilike" else a for a in args), label=op + "({0})"
        )

    _ilike = _like

    def _extract(self, node: Any) -> Expr:
        return call("extract", node.name.lower(), self.read(node.expression))

    def _trim(self, node: Any) -> Expr:
        if not node.expression and not node.args.get("position"):
            return call("trim", self.read(node.this))
        side = node.args.get("position") or "BOTH"
        label = f"TRIM({side} {{1}} FROM {{0}})" if node.expression else None
        return self._template("OTHER", node, label=label, find_type=T.StringType)

    def _any(self, node: Any) -> Expr:
        return call("any", self.read(node.this))

    def _anonymous(self, node: Any) -> Expr | None:
        name, args = node.name.lower(), node.expressions
        if name in _FIRST_ARGUMENT_IS_A_UNIT and len(args) == 3:
            unit = Expr("CONSTANT", source=args[0].name, label=names.escape(args[0].name))
            return Expr(
                name, (unit, *map(self.read, args[1:])), find_type=None if "add" in name else T.LongType
            )
        distinct = bool(args) and isinstance(args[0], exp.Distinct)
        if distinct:
            args = [*args[0].expressions, *args[1:]]
        return Expr(name, tuple(map(self.read, args)), node.name, distinct=distinct)

    def _subquery(self, node: Any) -> Expr:
        """Its type is noted when the query itself is rewritten."""
        return Expr(
            "OTHER",
            source=node,
            label="scalarsubquery()",
            find_type=lambda: node.unnest().meta.get("find_type", lambda: None)(),
        )

    def _window(self, node: Any) -> Expr:
        order = node.args["order"].expressions if node.args.get("order") else []
        window = self._template("OVER", node, detail=bool(order or node.args.get("alias")))
        if not node.args.get("alias"):
            keys = [(bool(key.args.get("desc")), bool(key.args.get("nulls_first"))) for key in order]
            frame = generate(node.args["spec"]).upper() if node.args.get("spec") else None
            window.label = names.window_label(
                window.args[0], len(node.args.get("partition_by") or []), keys, frame
            )
        return window

    def _filter(self, node: Any) -> Expr:
        return self._template("MODIFIED", node, label="{0} FILTER (WHERE {1})")

    def _ignorenulls(self, node: Any) -> Expr:
        return self._template("MODIFIED", node, label="{0}")

    _respectnulls = _ignorenulls

    def _withingroup(self, node: Any) -> Expr:
        descends = " DESC" if node.expression.expressions[0].args.get("desc") else ""
        return self._template("MODIFIED", node, label=f"{{0}} WITHIN GROUP (ORDER BY {{1}}{descends})")


def _is_suffixed(cast: Any) -> bool:
    """A number such as 1L or 2.5D."""
    if cast.meta.get("spelled_out") or not isinstance(cast.this, exp.Literal):
        return False
    if cast.to.is_type("decimal"):
        return bool(cast.this.is_string and cast.this.name.replace(".", "", 1).isdigit())
    return not cast.this.is_string and (cast.this.is_int or cast.to.is_type("double", "float"))


def _number(text: str) -> Expr:
    if "e" in text.lower():
        return lit(float(text))
    return lit(int(text) if "." not in text and -(2**63) <= int(text) < 2**63 else Decimal(text))
