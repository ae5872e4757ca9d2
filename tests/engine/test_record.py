"""The job record is a measurement: counts, captured records and their trails."""

from operator import add

import pytest

from emberglass_engine.api.inspection import peek, plan
from emberglass_engine.history import history
from emberglass_engine.job_options import capturing


def record_of(action, records=5):
    with capturing(records), history.recording() as jobs:
        action()
    return jobs[-1]


def counts(job):
    totals = {}
    for stage in job.stages:
        for (step, _), run in stage.step_runs.items():
            totals[step] = totals.get(step, 0) + run.records
    return [(step.operation, totals[step.id]) for step in job.steps.values()]


def sources_by_result(job):
    """Follows every result's trail to its end."""
    runs = {key: run for stage in job.stages for key, run in stage.step_runs.items()}

    def ends(record):
        if not record.origins:
            return {record.text if record.origins == () else "?"}
        return {end for s, p, i in record.origins for end in ends(runs[s, p].captured[i])}

    last = job.stages[-1].info.steps[-1].id
    return {
        record.text: ends(record)
        for (step, _), run in runs.items()
        if step == last
        for record in run.captured
    }


@pytest.mark.parametrize("records", [0, 5])
def test_a_word_count_in_the_students_own_words(sc, records):
    lines = sc.parallelize(["a b a", "b c", "a"], 2)
    words = lines.flatMap(str.split)
    totals = words.filter(lambda w: w != "c").map(lambda w: (w, 1)).reduceByKey(add)
    with capturing(records):
        totals.collect()
    job = history.jobs[-1]
    assert counts(job) == [("parallelize", 3), ("flatMap", 6), ("filter", 5), ("map", 5), ("reduceByKey", 2)]
    assert [step.variable for step in job.steps.values()] == ["lines", "words", None, None, "totals"]
    assert list(job.steps.values())[1].site.code == "words = lines.flatMap(str.split)"
    assert [
        (write.records_in, write.records) for _, write in sorted(job.stages[0].shuffle_writes.items())
    ] == [
        (3, 2),
        (2, 2),
    ]
    captured = [run.captured for stage in job.stages for run in stage.step_runs.values()]
    assert any(captured) == bool(records)


def test_take_counts_only_what_it_pulled(sc):
    job = record_of(lambda: sc.range(1000, numSlices=1).filter(lambda x: x % 2).map(str).take(2))
    assert counts(job) == [("range", 4), ("filter", 2), ("map", 2), ("take", 2)]


@pytest.mark.parametrize("records", [0, 5])
def test_a_step_that_was_not_read_to_its_end_says_so(sc, records):
    def completeness(rdd):
        runs = record_of(rdd.collect, records).stages[-1].step_runs.values()
        return [run.complete for run in runs]

    for source in (sc.range(9, numSlices=1), sc.parallelize([1, 2, 3], 1)):
        assert completeness(source.map(str).mapPartitions(list)) == [True] * 3
        assert completeness(source.map(str).mapPartitions(lambda it: [next(it)])) == [False, False, True]
        assert completeness(source.map(str).cache().mapPartitions(lambda it: [7])) == [True] * 3


def test_every_value_crosses_in_a_group_by_key(sc):
    pairs = sc.range(100).map(lambda x: (x % 2, x))
    assert record_of(pairs.groupByKey().count).shuffled_records == 100
    assert record_of(pairs.reduceByKey(add).count).shuffled_records == 4


def test_records_are_captured_before_a_later_step_changes_them(sc):
    job = record_of(sc.parallelize([[1]], 1).map(lambda items: items.append(2) or items).collect)
    assert [run.captured[0].text for run in job.stages[0].step_runs.values()] == ["[1]", "[1, 2]"]


def test_a_large_partition_keeps_its_first_records_and_an_exact_count(sc):
    (run,) = record_of(sc.range(5000, numSlices=1).collect, 3).stages[0].step_runs.values()
    assert (run.records, [record.text for record in run.captured]) == (5000, ["0", "1", "2"])


def test_a_step_whose_first_record_comes_late_still_captures_it(sc):
    rdd = sc.range(9000, numSlices=1).map(str).filter(lambda text: len(text) > 3 and text > "5")
    job = record_of(rdd.flatMap(list).count, 2)
    runs = [
        (run.records, [record.text for record in run.captured]) for run in job.stages[0].step_runs.values()
    ]
    assert runs[2:4] == [(4000, ["'5000'", "'5001'"]), (16_000, ["'5'", "'0'"])]


def test_capturing_survives_hostile_records(sc):
    class Broken:
        def __repr__(self):
            raise ValueError

    job = record_of(sc.parallelize([Broken(), "x" * 10_000_000], 1).count)
    texts = [record.text for run in job.stages[0].step_runs.values() for record in run.captured]
    assert "Broken" in texts[0]
    assert max(map(len, texts)) <= 200


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda r: r.flatMap(range).filter(lambda x: x == 2), {"2": {"3"}}),
        (lambda r: r.keyBy(lambda x: x % 2).reduceByKey(add), {"(0, 2)": {"2"}, "(1, 4)": {"1", "3"}}),
        (lambda r: r.map(lambda x: x % 2).distinct(), {"0": {"2"}, "1": {"1", "3"}}),
        (lambda r: r.sortBy(lambda x: -x).map(str), {"'1'": {"1"}, "'2'": {"2"}, "'3'": {"3"}}),
        (lambda r: r.sortBy(lambda x: -x, True, 1).map(str), {"'1'": {"1"}, "'2'": {"2"}, "'3'": {"3"}}),
        (lambda r: r.repartition(3).repartition(2).map(str), {"'1'": {"1"}, "'2'": {"2"}, "'3'": {"3"}}),
        (lambda r: r.map(abs).cache().filter(lambda x: x == 2), {"2": {"2"}}),
        (lambda r: r.coalesce(1).zipWithIndex().filter(lambda kv: kv[1] == 2), {"(3, 2)": {"3"}}),
        (lambda r: r.zip(r).values().filter(lambda x: x == 3), {"3": {"3"}}),
        (lambda r: r.glom(), {"[1]": {"1"}, "[2, 3]": {"2", "3"}}),
        (lambda r: r.keyBy(abs).join(r.keyBy(lambda x: x + 2)), {"(3, (3, 1))": {"1", "3"}}),
        (
            lambda r: r.keyBy(lambda x: x % 2).partitionBy(2).reduceByKey(add),
            {"(0, 2)": {"2"}, "(1, 4)": {"1", "3"}},
        ),
        (
            lambda r: r.keyBy(bool).leftOuterJoin(r.filter(lambda x: x > 1).keyBy(bool)).values(),
            {str((a, b)): {str(a), str(b)} for a in (1, 2, 3) for b in (2, 3)},
        ),
        (lambda r: r.mapPartitions(lambda it: [sum(it)]), {"1": {"?"}, "5": {"?"}}),
    ],
)
def test_trails_lead_back_to_the_source(sc, build, expected):
    with capturing(5):
        rdd = build(sc.parallelize([1, 2, 3], 2))
    assert sources_by_result(record_of(rdd.collect)) == expected


def test_a_task_that_changes_a_driver_variable_is_noticed(sc):
    seen, tally, read_only, total = [], {"n": 0}, [1], sc.accumulator(0)

    def visit(x):
        seen.append(x)
        tally["n"] += read_only[0]
        total.add(1)

    metrics = record_of(lambda: sc.range(2).foreach(visit)).tasks[0].metrics
    assert sorted(variable.name for variable in metrics.changed_variables) == ["seen", "tally"]
    assert [update.variable.name for update in metrics.accumulators] == ["total"]


def test_a_large_closure_is_named(sc):
    small, table = 1, list(range(100_000))
    stage = record_of(sc.range(2).map(lambda x: table[x] + small).count).stages[0].info
    assert (stage.largest_variable, stage.closure_bytes > 100_000) == ("table", True)


def test_looking_leaves_no_trace(sc):
    calls, scale = sc.accumulator(0), [1]
    pairs = sc.range(4).map(lambda x: (calls.add(1), (0, x))[1])
    rdd = pairs.reduceByKey(add).cache()
    scaled = rdd.mapValues(lambda x: x * scale[0])
    with history.recording() as jobs:
        assert [len(stage.steps) for stage in plan(scaled)] == [2, 2]
        assert peek(scaled, "%glom") == [(0, 1, ("(0, 6)",)), (1, 0, ())]
    assert ([job.label for job in jobs], calls.value) == (["%glom"], 0)
    scale[0] = 10
    assert scaled.collect() == [(0, 60)]
    assert (calls.value, history.jobs[-1].cache_hits) == (4, 0)


def test_a_partition_that_is_read_twice_has_a_trail_both_times(sc):
    pairs = sc.parallelize([(1, "a"), (2, "b")], 1).partitionBy(1)
    job = record_of(pairs.join(pairs).collect)
    assert sources_by_result(job) == {"(1, ('a', 'a'))": {"(1, 'a')"}, "(2, ('b', 'b'))": {"(2, 'b')"}}
