"""`repartitionByRange`, which Sail would treat as a hash.

A row's rank says which range it belongs to. Sail places rows only by hash, so each range is given a
number that is known to hash to the partition with the range's index.
"""

from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import call, column, integer, long

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

RANGE = "__emberglass_range"
_PROBES_PER_PARTITION = 50  # the odds that a partition gets none are one in e^50

_keys_by_count: dict[int, list[int]] = {}


def place(root: plans.Relation, client: "Client") -> None:
    for relation in reversed(list(plans.relations_in(root))):
        keys = relation.repartition_by_expression.partition_exprs
        if not keys or not keys[0].HasField("sort_order"):
            continue
        body = relation.repartition_by_expression
        count = body.num_partitions = body.num_partitions or client.session.sparkContext.defaultParallelism
        rank, total = proto.Expression(), proto.Expression()
        rank.window.window_function.CopyFrom(call("rank"))
        rank.window.order_spec.extend(key.sort_order for key in keys)
        total.window.window_function.CopyFrom(call("count", integer(1)))
        index = call("int", call("div", call("*", call("-", rank, integer(1)), long(count)), total))
        plans.put_column(body.input, RANGE, key_of_partition(index, count, client))
        del keys[:]
        keys.append(column(RANGE))
        plans.put_drop(relation, [RANGE])


def key_of_partition(index: plans.Expression, count: int, client: "Client") -> plans.Expression:
    """A value that Sail hashes to the partition with this index."""
    keys = call("array", *map(long, _keys_of_partitions(count, client)))
    return call("element_at", keys, call("+", index, integer(1)))


def _keys_of_partitions(count: int, client: "Client") -> list[int]:
    if count not in _keys_by_count:
        probe = proto.Relation(range=proto.Range(start=0, end=count * _PROBES_PER_PARTITION, step=1))
        plans.put(probe, "repartition_by_expression", partition_exprs=[column("id")], num_partitions=count)
        plans.put_column(probe, "partition", call("spark_partition_id"))
        client.recorder.lose_count()
        batches = [batch for batch in client.run(proto.Plan(root=probe)) if isinstance(batch, pa.RecordBatch)]
        found = {row["partition"]: row["id"] for batch in batches for row in batch.to_pylist()}
        _keys_by_count[count] = [found[partition] for partition in range(count)]
    return _keys_by_count[count]
