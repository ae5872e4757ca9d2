"""What RDD methods mean, on one plain list. It knows nothing of partitions, so its order means nothing."""

from collections import Counter
from functools import reduce
from itertools import chain, product
from operator import add


class Model:
    def __init__(self, records):
        self.records = list(records)

    def map(self, f):
        return Model(map(f, self.records))

    def filter(self, f):
        return Model(filter(f, self.records))

    def flatMap(self, f):
        return Model(chain.from_iterable(map(f, self.records)))

    def keyBy(self, f):
        return self.map(lambda x: (f(x), x))

    def keys(self):
        return Model(key for key, _ in self.records)

    def mapValues(self, f):
        return Model((key, f(value)) for key, value in self.records)

    def flatMapValues(self, f):
        return Model((key, each) for key, value in self.records for each in f(value))

    def cache(self, *partitioning):
        return self

    repartition = coalesce = partitionBy = cache

    def distinct(self, partitions):
        return Model(set(self.records))

    def sortBy(self, key, ascending, partitions):
        return Model(sorted(self.records, key=key, reverse=not ascending))

    def union(self, other):
        return Model(self.records + other.records)

    def intersection(self, other):
        return Model(set(self.records) & set(other.records))

    def subtract(self, other, partitions):
        unwanted = set(other.records)
        return self.filter(lambda x: x not in unwanted)

    def cartesian(self, other):
        return Model(product(self.records, other.records))

    def _groups(self):
        groups = {}
        for key, value in self.records:
            groups.setdefault(key, []).append(value)
        return groups

    def groupByKey(self, partitions):
        return Model(self._groups().items())

    def groupBy(self, f, partitions):
        return self.keyBy(f).groupByKey(partitions)

    def reduceByKey(self, f, partitions):
        return self.groupByKey(partitions).mapValues(lambda values: reduce(f, values))

    def aggregateByKey(self, zero, add_value, merge, partitions):
        return self.groupByKey(partitions).mapValues(lambda values: reduce(add_value, values, zero))

    def cogroup(self, other, partitions):
        left, right = self._groups(), other._groups()
        return Model((key, (left.get(key, []), right.get(key, []))) for key in left | right)

    def _join(self, other, no_left, no_right):
        return self.cogroup(other, None).flatMapValues(lambda s: product(s[0] or no_left, s[1] or no_right))

    def join(self, other, partitions):
        return self._join(other, [], [])

    def leftOuterJoin(self, other, partitions):
        return self._join(other, [], [None])

    def rightOuterJoin(self, other, partitions):
        return self._join(other, [None], [])

    def fullOuterJoin(self, other, partitions):
        return self._join(other, [None], [None])

    def subtractByKey(self, other, partitions):
        return self.cogroup(other, None).flatMapValues(lambda sides: [] if sides[1] else sides[0])

    def collect(self):
        return self.records

    def count(self):
        return len(self.records)

    def isEmpty(self):
        return not self.records

    def sum(self):
        return sum(self.records)

    def top(self, number, key):
        return sorted(self.records, key=key, reverse=True)[:number]

    def takeOrdered(self, number, key):
        return sorted(self.records, key=key)[:number]

    def treeAggregate(self, zero, add_record, merge):
        return reduce(add_record, self.records, zero)

    def countByValue(self):
        return Counter(self.records)


class ModelContext:
    def parallelize(self, records, partitions):
        return Model(records)

    def union(self, models):
        return reduce(Model.union, models)


def evaluate(program, sc):
    """The value of a program's last line, with a real context or a ModelContext."""
    statements, _, last = program.rpartition("\n")
    names = {"sc": sc, "add": add, "__name__": "__main__"}
    exec(statements, names)
    return eval(last, names)
