"""Ten jobs of a second or more. Making the records is part of each, as it is in a lesson."""

import random
from collections import Counter, defaultdict
from math import cos
from operator import add
from pathlib import Path
from typing import Any

from benchmarks.workload import Workload

PAIRS, KEYS, PAGES = 1_500_000, 50_000, 20_000


def write_words(folder: Path) -> None:
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(KEYS)]
    text = rng.choices(words, [1 / rank for rank in range(1, KEYS + 1)], k=6_000_000)
    (folder / "words.txt").write_text(
        "".join(" ".join(text[i : i + 12]) + "\n" for i in range(0, len(text), 12))
    )


def pair(i: int) -> tuple[int, int]:
    return i * 7919 % KEYS, i % 1009


def links_of(page: int) -> tuple[int, list[int]]:
    return page, [(page * step + step * step) % PAGES for step in range(2, 10)]


def slow(x: int) -> float:
    return sum([cos(j) for j in range(100)]) * x


def numbers(sc: Any, size: int) -> Any:
    return sc.parallelize(range(size), 2)


def bag(db: Any, size: int) -> Any:
    return db.range(size, npartitions=2)


def word_count(sc: Any) -> Any:
    words = sc.textFile("words.txt", 2).flatMap(lambda line: line.split())
    return sorted(words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b).collect())


def word_count_dask(db: Any) -> Any:
    lines = db.read_text("words.txt", blocksize=Path("words.txt").stat().st_size // 2 + 1)
    return sorted(lines.map(lambda line: line.split()).flatten().frequencies().compute())


def word_count_plain() -> Any:
    with open("words.txt") as file:
        return sorted(Counter(word for line in file for word in line.split()).items())


def average(sc: Any) -> Any:
    totals = numbers(sc, PAIRS).map(pair).mapValues(lambda v: (v, 1))
    totals = totals.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return sorted(totals.mapValues(lambda total: total[0] / total[1]).collect())


def average_dask(db: Any) -> Any:
    totals = bag(db, PAIRS).map(pair)
    totals = totals.foldby(
        0, lambda a, kv: (a[0] + kv[1], a[1] + 1), (0, 0), lambda a, b: (a[0] + b[0], a[1] + b[1])
    )
    return sorted(totals.map(lambda kv: (kv[0], kv[1][0] / kv[1][1])).compute())


def groups_plain() -> dict[int, list[int]]:
    groups = defaultdict(list)
    for key, value in map(pair, range(PAIRS)):
        groups[key].append(value)
    return groups


def join(sc: Any) -> Any:
    names = numbers(sc, KEYS).map(lambda key: (key, f"name {key}"))
    return numbers(sc, PAIRS).map(pair).join(names).map(lambda kv: kv[1][0] + len(kv[1][1])).sum()


def join_dask(db: Any) -> Any:
    names = [(key, f"name {key}") for key in range(KEYS)]
    joined = bag(db, PAIRS).map(pair).join(names, lambda kv: kv[0])
    return joined.map(lambda both: both[1][1] + len(both[0][1])).sum().compute()


def join_plain() -> Any:
    names = {key: f"name {key}" for key in range(KEYS)}
    return sum(value + len(names[key]) for key, value in map(pair, range(PAIRS)))


def scattered(i: int) -> tuple[int, int]:
    return i * 2654435761 % 2**32, i


def sort(sc: Any) -> Any:
    return numbers(sc, PAIRS).map(scattered).sortByKey().filter(lambda kv: kv[1] % 1000 == 0).collect()


def page_rank(sc: Any) -> Any:
    links = numbers(sc, PAGES).map(links_of).partitionBy(2).cache()
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(5):
        shares = links.join(ranks).flatMap(lambda kv: [(to, kv[1][1] / len(kv[1][0])) for to in kv[1][0]])
        ranks = shares.reduceByKey(add).mapValues(lambda total: 0.15 + 0.85 * total)
    answer = round(ranks.values().sum(), 3)
    links.unpersist()
    return answer


def page_rank_plain() -> Any:
    links = dict(map(links_of, range(PAGES)))
    ranks = dict.fromkeys(links, 1.0)
    for _ in range(5):
        totals: dict[int, float] = defaultdict(float)
        for page, rank in ranks.items():
            for to in links[page]:
                totals[to] += rank / len(links[page])
        ranks = {page: 0.15 + 0.85 * total for page, total in totals.items()}
    return round(sum(ranks.values()), 3)


def cached_passes(sc: Any) -> Any:
    values = numbers(sc, 1_000_000).map(lambda x: cos(x)).cache()
    answer = [values.filter(lambda x, limit=i / 8: x > limit).count() for i in range(8)]
    values.unpersist()
    return answer


def cached_passes_dask(db: Any) -> Any:
    values = bag(db, 1_000_000).map(lambda x: cos(x)).persist()
    return [values.filter(lambda x, limit=i / 8: x > limit).count().compute() for i in range(8)]


def cached_passes_plain() -> Any:
    values = [cos(x) for x in range(1_000_000)]
    return [sum(1 for x in values if x > i / 8) for i in range(8)]


def chain(records: Any) -> Any:
    return records.map(lambda x: x * 2).filter(lambda x: x % 3 == 0).map(lambda x: x + 1).sum()


WORKLOADS = [
    Workload("word count, 6M words", word_count, word_count_dask, word_count_plain, True, inputs=write_words),
    Workload(
        "map, filter, map, sum of 10M",
        lambda sc: chain(numbers(sc, 10_000_000)),
        lambda db: chain(bag(db, 10_000_000)).compute(),
        lambda: sum(x * 2 + 1 for x in range(10_000_000) if x * 2 % 3 == 0),
        True,
    ),
    Workload(
        "average by key, 1.5M",
        average,
        average_dask,
        lambda: sorted((key, sum(values) / len(values)) for key, values in groups_plain().items()),
        True,
    ),
    Workload(
        "groupByKey, 1.5M",
        lambda sc: sorted(numbers(sc, PAIRS).map(pair).groupByKey().mapValues(max).collect()),
        lambda db: sorted(
            bag(db, PAIRS)
            .map(pair)
            .groupby(lambda kv: kv[0], shuffle="tasks")
            .map(lambda kv: max(kv[1]))
            .compute()
        ),
        lambda: sorted((key, max(values)) for key, values in groups_plain().items()),
        True,
    ),
    Workload("join, 1.5M with 50k", join, join_dask, join_plain, True),
    Workload(
        "sort, 1.5M",
        sort,
        None,
        lambda: [
            kv for kv in sorted(map(scattered, range(PAIRS)), key=lambda kv: kv[0]) if kv[1] % 1000 == 0
        ],
        True,
    ),
    Workload(
        "distinct of 1.5M pairs",
        lambda sc: numbers(sc, PAIRS).map(lambda i: (i * 7919 % KEYS, i % 7)).distinct().count(),
        lambda db: bag(db, PAIRS).map(lambda i: (i * 7919 % KEYS, i % 7)).distinct().count().compute(),
        lambda: len({(i * 7919 % KEYS, i % 7) for i in range(PAIRS)}),
        True,
    ),
    Workload("PageRank, 5 rounds", page_rank, None, page_rank_plain, True),
    Workload("8 passes over a cached 1M", cached_passes, cached_passes_dask, cached_passes_plain, True),
    Workload(
        "slow user function",
        lambda sc: round(numbers(sc, 400_000).map(slow).sum(), -1),
        lambda db: round(bag(db, 400_000).map(slow).sum().compute(), -1),
        lambda: round(sum(map(slow, range(400_000))), -1),
        True,
    ),
]
