import pytest

from emberglass import views
from support.cards import WORD_COUNT

BIG = "big = sc.range(60_000).map(lambda x: x + 1)"
PAIRS = "pairs = sc.parallelize([(i % 4, i) for i in range(40)], 2)"
SLOW = "import time; nap = lambda xs: [time.sleep(0.5)]"
TABLE = "table = {i: str(i) for i in range(80_000)}"
COUNTED = "n = sc.accumulator(0); rdd = sc.range(4).map(lambda x: n.add(1))"

# For each hint: programs that earn it, and programs that look alike but are fine.
CASES = {
    "recomputed": (
        [
            "rdd = sc.range(9000).map(abs)\nfor _ in range(8): rdd.sum()",
            f"{BIG}\nbig.count()\nbig.sum()",
            f"{BIG}\nbig.filter(bool).count()\nbig.map(abs).count()",
        ],
        [
            f"{BIG}.cache()\nbig.count()\nbig.sum()",
            f"{BIG}.map(abs).cache()\nbig.count()\nbig.sum()",
            f"{BIG}\nbig.take(3)\nbig.count()",
            f"{BIG}\nbig.sortBy(abs).count()",
            f"{BIG}\nbig.takeSample(False, 3)",
            f"{BIG}\nsums = big.keyBy(abs).reduceByKey(max)\nsums.count()\nsums.count()",
        ],
    ),
    "group_by_key": (
        [
            f"{PAIRS}\npairs.groupByKey().mapValues(sum).collect()",
            f"{PAIRS}\ngroups = pairs.groupByKey()\ngroups.map(lambda kv: (kv[0], len(kv[1]))).collect()",
            f"{PAIRS}\n(pairs.groupByKey()\n  .mapValues(lambda v: sum(v) / len(v))\n  .collect())",
        ],
        [
            f"{PAIRS}\npairs.groupByKey().mapValues(list).collect()",
            f"{PAIRS}\npairs.groupByKey().mapValues(lambda v: sorted(v)[len(v) // 2]).collect()",
            f"{PAIRS}\npairs.groupByKey().mapValues(set).mapValues(len).collect()",
            f"{PAIRS}\npairs.groupByKey().cache().mapValues(len).collect()",
            f"{PAIRS}\npairs.join(pairs).mapValues(sum).collect()",
        ],
    ),
    "skew": (
        ["sc.range(4000).map(lambda x: (x if x % 10 == 1 else 0, x)).partitionBy(4).count()"],
        [
            "sc.range(4000).map(lambda x: (x, x)).partitionBy(4).count()",
            "sc.range(4000).map(lambda x: (0, x)).reduceByKey(max, 4).count()",
            "sc.range(4000).map(lambda x: (0, x)).partitionBy(1).count()",
        ],
    ),
    "few_partitions": (
        [f"{SLOW}\nsc.range(2, numSlices=1).mapPartitions(nap).count()"],
        [f"{SLOW}\nsc.range(2, numSlices=2).mapPartitions(nap).count()", "sc.range(2, numSlices=1).count()"],
    ),
    "large_closure": (
        [f"{TABLE}\nrdd = sc.range(4).map(lambda x: table[x])\nrdd.count()\nrdd.first()"],
        [
            f"{TABLE}\nshared = sc.broadcast(table)\nsc.range(4).map(lambda x: shared.value[x]).count()",
            f"{TABLE}\nsc.parallelize(list(table.items())).count()",
        ],
    ),
    "changed_variable": (
        [
            "seen = []\nsc.range(4).foreach(lambda x: seen.append(x))",
            "total = 0\ndef add(x):\n    global total\n    total += x\nsc.range(4).foreach(add)",
        ],
        [
            "seen = [1]\nsc.range(4).filter(lambda x: x in seen).count()",
            "n = sc.accumulator(0)\nsc.range(4).foreach(lambda x: n.add(x))",
        ],
    ),
    "accumulator": (
        [f"{COUNTED}\nrdd.count()\nrdd.count()"],
        [
            f"{COUNTED}.cache()\nrdd.count()\nrdd.count()",
            f"{COUNTED}\nrdd.take(3)",
            "n = sc.accumulator(0); rdd = sc.range(4)\nfor _ in range(2): rdd.foreach(lambda x: n.add(1))",
        ],
    ),
}


def cases(index):
    return [
        pytest.param(kind, program, id=f"{kind}-{number}")
        for kind, programs in CASES.items()
        for number, program in enumerate(programs[index])
    ]


@pytest.mark.parametrize(("kind", "program"), cases(0))
def test_a_mistake_gets_one_hint_with_its_line_and_fix(cells, kind, program):
    (hint,) = [hint for hint in views.hints(cells(program, records=0)) if hint.kind == kind]
    assert hint.site.file == cells.file
    assert "`" in hint.fix


@pytest.mark.parametrize(("kind", "program"), cases(1))
def test_good_code_gets_none(cells, kind, program):
    assert kind not in [hint.kind for hint in views.hints(cells(program, records=0))]


def test_the_classic_programs_get_no_hint_at_all(cells):
    pagerank = """
        links = sc.parallelize([(i, (i + j) % 20) for i in range(20) for j in (1, 2)]).groupByKey().cache()
        ranks = links.mapValues(lambda _: 1.0)
        for _ in range(3):
            shares = links.join(ranks).values().flatMap(lambda v: [(n, v[1] / len(v[0])) for n in v[0]])
            ranks = shares.reduceByKey(lambda a, b: a + b).mapValues(lambda rank: 0.15 + 0.85 * rank)
        ranks.collect()
    """
    assert views.hints(cells(WORD_COUNT) + cells(pagerank)) == []


def test_work_repeated_from_an_earlier_cell_is_found_and_the_fix_silences_it(cells):
    first = cells(f"{BIG}\nbig.count()", records=0)
    second = cells("big.sum()", records=0)
    assert [hint.title for hint in views.hints(second, first)] == ["`big` was computed twice"]
    assert views.hints(cells("big.cache().sum()", records=0), first + second) == []
    assert views.hints(cells("sc.range(2).count()"), first + second) == []
