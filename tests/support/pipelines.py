"""Random RDD programs, as source text, so that this engine, a model and real Spark can each run them."""

from typing import NamedTuple

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

PRELUDE = """
def weigh(x): return sum(repr(x).encode())
def mix(a, b): return (weigh(a) * 31 + weigh(b)) % 1009
def larger(a, b): return max(a, b, key=repr)
def ordered(values): return tuple(sorted(values, key=repr))
"""
MAX_RECORDS, MAX_PARTITIONS = 3000, 9


class Variable(NamedTuple):
    name: str
    pairs: bool
    records: int  # at most, and so too the partitions
    partitions: int


class Step(NamedTuple):
    """In `code`, {a} and {b} are RDDs, {n} is a partition count, {m} the same or None, and {k} a number."""

    code: str
    needs_pairs: bool = False
    gives_pairs: bool | None = True  # None: if its input has them
    growth: int = 1


# What these give does not depend on how the records are partitioned.
PLAIN_STEPS = [
    Step("{a}.map(lambda x: weigh(x) % 23)", gives_pairs=False),
    Step("{a}.filter(lambda x: weigh(x) % {k} > 0)", gives_pairs=None),
    Step("{a}.flatMap(lambda x: [x] * (weigh(x) % 3))", gives_pairs=None, growth=2),
    Step("{a}.keyBy(lambda x: weigh(x) % {k})"),
    Step("{a}.keyBy(lambda x: (repr(x)[-2:], None))"),
    Step("{a}.distinct({m})", gives_pairs=None),
    Step("{a}.repartition({n})", gives_pairs=None),
    Step("{a}.coalesce({n})", gives_pairs=None),
    Step("{a}.sortBy(weigh, {flag}, {m})", gives_pairs=None),
    Step("{a}.groupBy(lambda x: weigh(x) % {k}, {m}).mapValues(ordered)"),
    Step("{a}.union({b})", gives_pairs=None),
    Step("sc.union([{a}, {b}])", gives_pairs=None),
    Step("{a}.intersection({b})", gives_pairs=None),
    Step("{a}.subtract({b}, {m})", gives_pairs=None),
    Step("{a}.cartesian({b})"),
    Step("{a}.keys()", True, gives_pairs=False),
    Step("{a}.mapValues(weigh)", True),
    Step("{a}.flatMapValues(lambda v: range(weigh(v) % 3))", True, growth=2),
    Step("{a}.partitionBy({n})", True),
    Step("{a}.partitionBy({n}, weigh)", True),
    Step("{a}.reduceByKey(larger, {m})", True),
    Step("{a}.aggregateByKey(0, lambda total, v: total + weigh(v), add, {m})", True),
    Step("{a}.groupByKey({m}).mapValues(ordered)", True),
    Step("{a}.join({b}, {m})", True),
    Step("{a}.leftOuterJoin({b}, {m})", True),
    Step("{a}.rightOuterJoin({b}, {m})", True),
    Step("{a}.fullOuterJoin({b}, {m})", True),
    Step("{a}.subtractByKey({b}, {m})", True),
    Step("{a}.cogroup({b}, {m}).mapValues(lambda sides: tuple(map(ordered, sides)))", True),
]
PLAIN_ACTIONS = [
    "{a}.count()",
    "{a}.isEmpty()",
    "{a}.top({k}, key=repr)",
    "{a}.takeOrdered({k}, key=repr)",
    "{a}.map(weigh).sum()",
    "{a}.treeAggregate(0, lambda total, x: total + weigh(x), add)",
    "ordered({a}.countByValue().items())",
    "{a}.sortBy(repr, {flag}, {n}).collect()",
]
# These show the order of the records, or their partitions.
EXACT_STEPS = [
    Step("{a}.zipWithIndex()"),
    Step("{a}.zipWithUniqueId()"),
    Step("{a}.zip({a}.map(weigh))"),
    Step("{a}.sample({flag}, 0.6, {k})", gives_pairs=None, growth=2),
    Step("{a}.randomSplit([2, 1], {k})[0]", gives_pairs=None),
    Step("{a}.mapPartitionsWithIndex(lambda i, records: ((i, x) for x in records))"),
    Step("{a}.keyBy(weigh).sortByKey({flag}, {m})"),
    Step("{a}.reduceByKey(mix, {m})", True),
    Step("{a}.foldByKey(1, mix, {m})", True),
    Step("{a}.groupByKey({m}).mapValues(tuple)", True),
    Step("{a}.repartitionAndSortWithinPartitions({m}, weigh, {flag}, repr)", True),
    Step("{a}.groupWith({b}, {a}).mapValues(lambda sides: tuple(map(tuple, sides)))", True),
]
EXACT_ACTIONS = [
    "{a}.take({k} * 3)",
    "{a}.fold(0, mix)",
    "{a}.treeAggregate(0, mix, mix)",
    "{a}.takeSample({flag}, {k}, {n})",
    "list({a}.countByValue().items())",
    "{a}.getNumPartitions()",
    "{a}.collect()",
]

keys = st.one_of(st.integers(-3, 9), st.sampled_from(["a", "b", "spark", "é", "", None, (1, "a"), 2.5]))
counts = st.sampled_from([2, 3, 4, 1])


@st.composite
def sources(draw, name):
    slices, size = draw(counts), draw(st.sampled_from([7, 12, 25, 3, 45, 0]))
    code, pairs = draw(
        st.sampled_from(
            [
                (f"[(i * i % 7, i) for i in range({size})]", True),
                (f"range({size})", False),
                (f"list(range({size}))", False),
                (None, True),
            ]
        )
    )
    if code is None:
        items = draw(st.lists(st.tuples(keys, st.integers(0, 5)), min_size=2, max_size=12))
        code, size = repr(items), len(items)
    return Variable(name, pairs, size, slices), f"{name} = sc.parallelize({code}, {slices})"


def fill(draw, code, a, b=None):
    n = draw(counts)
    values = {"n": n, "m": draw(st.sampled_from([None, n])), "k": draw(st.integers(2, 5))}
    return code.format(a=a.name, b=b and b.name, flag=draw(st.booleans()), **values)


def outcome(name, step, a, b):
    records, partitions = a.records * step.growth, a.partitions
    pairs = a.pairs if step.gives_pairs is None else step.gives_pairs
    if "{b}" in step.code:
        multiplies = "cartesian" in step.code or "join(" in step.code.lower()
        records = (a.records + 1) * (b.records + 1) if multiplies else a.records + b.records
        partitions = a.partitions * b.partitions if "cartesian" in step.code else a.partitions + b.partitions
        pairs = pairs and (step.gives_pairs or b.pairs)
    return Variable(name, pairs, records, max(partitions, 4 * ("{n}" in step.code or "{m}" in step.code)))


@st.composite
def programs(draw, exact):
    """The last expression has the answers of all the program's actions, and the records of its last RDD."""
    steps = PLAIN_STEPS + EXACT_STEPS * exact
    actions = PLAIN_ACTIONS + EXACT_ACTIONS * exact
    variables, lines = map(list, zip(draw(sources("r0")), draw(sources("r1")), strict=True))
    lines.append("answers = []")
    for _ in range(draw(st.sampled_from([3, 4, 5, 2]))):
        a, b = variables[-1], draw(st.sampled_from(variables))
        if draw(st.booleans()):
            a, b = b, a
        name = f"r{len(variables)}"
        possible = [
            (step, result)
            for step in steps
            if (result := outcome(name, step, a, b)).records <= MAX_RECORDS
            and result.partitions <= MAX_PARTITIONS
            and (not step.needs_pairs or (a.pairs and (b.pairs or "{b}" not in step.code)))
            and (a is variables[-1] or "{b}" in step.code)
        ]
        if not possible:
            continue
        step, result = draw(st.sampled_from(possible))
        variables.append(result)
        lines.append(f"{name} = {fill(draw, step.code, a, b)}")
        if draw(st.integers(0, 4)) == 1:
            lines.append(f"{draw(st.sampled_from(variables[::-1])).name}.cache()")
        if draw(st.integers(0, 4)) == 1:
            lines.append(f"answers.append({fill(draw, draw(st.sampled_from(actions)), result)})")
    last = variables[-1].name
    lines.append(f"answers, {last}.glom().collect()" if exact else f"answers, ordered({last}.collect())")
    return PRELUDE + "\n".join(lines)


def distinct_programs(how_many, exact, start=0):
    """Drawn ahead of time, so that one JVM can answer them all. `start` is the seed."""
    drawn = {}

    @seed(start)
    @settings(
        max_examples=how_many * 8,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(programs(exact))
    def note(program):
        drawn[program] = None

    note()
    # Hypothesis follows a program with near copies of it, so those kept are spread out.
    return list(drawn)[:: len(drawn) // how_many][:how_many]
