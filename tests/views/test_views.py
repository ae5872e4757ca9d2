import doctest
import re
from collections import Counter
from pathlib import Path

import pytest

from emberglass import views
from emberglass.views import palette, scene, wording
from emberglass_engine.api import faults, inspection
from emberglass_engine.events import StageInfo
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord, StageRecord, TaskRecord
from support.cards import WORD_COUNT, Cells, blocks_of, rows_of, tips_in, view_of, words_in


def test_the_one_line_counts_what_ran(cells):
    line = views.as_text(views.card_bundle(cells(WORD_COUNT)))
    assert re.fullmatch(r"● collect\(\)  2 stages · 6 tasks · [\d.]+ m?s · 12 records shuffled", line)


def test_partitions_are_those_that_glom_gives(cells):
    rows = rows_of(cells.card(WORD_COUNT))
    assert [row["title"] for row in rows] == ["parallelize", "flatMap", "map", "reduceByKey"]
    assert [row["line"]["number"] for row in rows] == [1, 2, 3, 4]
    assert rows[3]["divider"] == "shuffle: 12 records crossed, combined from 16"
    for row in rows:
        expected = cells.names[row["variable"]].glom().collect()
        assert [box["records"] for box in row["boxes"]] == [list(map(repr, part)) for part in expected]
        assert [box["count"] for box in row["boxes"]] == list(map(len, expected))


def test_skew_and_empty_partitions_stand_out(cells):
    card = cells.card("sc.parallelize([(0, 0)] * 90 + [(1, 0)] * 10).partitionBy(3).collect()")
    boxes = rows_of(card)[-1]["boxes"]
    assert [(box["label"], box.get("flag")) for box in boxes] == [
        ("90 records", "skew: 90%"),
        ("10 records", None),
        ("empty", None),
    ]


def origins(card, text):
    """The records that the last one with this text was made from."""
    boxes = [box for row in rows_of(card) for box in row["boxes"] if "records" in box]
    texts = [record for box in boxes for record in box["records"]]
    found = dict(zip(texts, (each for box in boxes for each in box["origins"]), strict=True))[text]
    return None if found is None else sorted(texts[number] for number in found)


@pytest.mark.parametrize(
    ("program", "record", "expected"),
    [
        (WORD_COUNT, "('to', 4)", ["('to', 1)"] * 4),
        (
            "sc.parallelize([(1, 'a'), (2, 'b')]).join(sc.parallelize([(1, 'x')])).collect()",
            "(1, ('a', 'x'))",
            ["(1, 'a')", "(1, 'x')"],
        ),
        ("sc.parallelize([3, 1, 3, 2], 2).distinct().collect()", "3", ["3", "3"]),
        ("sc.parallelize([3, 1, 2], 2).sortBy(lambda x: -x).collect()", "1", ["1"]),
        ("sc.parallelize([3, 4], 1).mapPartitions(lambda xs: [sum(xs)]).collect()", "7", None),
    ],
)
def test_the_trail_passes_through_shuffles_and_internal_steps(cells, program, record, expected):
    assert origins(cells.card(program), record) == expected


@pytest.mark.parametrize(("length", "traced"), [(1000, True), (1001, False)])
def test_the_trail_reaches_a_thousand_records(cells, length, traced):
    card = cells.card(f"sc.range({length}).map(lambda x: (x % 9, x)).reduceByKey(max).collect()")
    (grid,) = blocks_of(card, "partitions", "grid")
    assert grid["trail"] is traced
    assert len(grid["rows"][0]["boxes"][0]["records"]) == (500 if traced else 5)


def test_a_call_that_takes_several_jobs_is_shown_whole(cells):
    card = cells.card("sc.parallelize([5, 3, 1, 4, 2, 6], 3).sortBy(lambda x: x).take(3)")
    source, ordered, taken = rows_of(card)
    assert [box["count"] for box in source["boxes"]] == [2, 2, 2]
    assert [record for box in taken["boxes"] for record in box.get("records", [])][:3] == ["1", "2", "3"]
    assert "skew" not in str(ordered)


def test_a_partition_that_was_not_read_to_its_end_is_not_given_a_size(cells):
    card = cells.card("sc.range(10).mapPartitionsWithIndex(lambda i, xs: [next(xs)] if i else []).collect()")
    assert [box["label"] for box in rows_of(card)[0]["boxes"]] == ["not read", "1 read"]
    assert "did not read the result of `range` to its end" in view_of(card, "partitions")["caption"]


def test_the_timeline_shows_idle_cores(cells):
    assert "1 core had no task" in words_in(cells.card("sc.range(4, numSlices=1).count()"), "timeline")


def test_the_dag_uses_the_students_words(cells):
    words = words_in(cells.card(WORD_COUNT), "dag")
    assert {"lines", "words", "pairs", "counts", "flatMap", "line 4", "9 records"} <= set(words)
    assert words.count("reduceByKey") == 1


def test_a_skipped_stage_says_why_and_is_not_called_a_cache_hit(cells):
    cells(WORD_COUNT)
    card = cells.card("counts.count()")
    assert "skipped" in words_in(card, "dag")
    assert "an earlier job already wrote this shuffle" in view_of(card, "dag")["caption"]
    assert "not the cache" in blocks_of(card, "cache", "note")[0]["text"]
    assert not any("cache" in fact for fact in card[views.MIME]["facts"])


def test_shuffle_arrows_carry_the_true_counts(cells):
    card = cells.card(WORD_COUNT)
    target = {key: i for i, part in enumerate(cells.names["counts"].glom().collect()) for key, _ in part}
    parts = cells.names["words"].glom().collect()
    expected = Counter((source, target[word]) for source, part in enumerate(parts) for word in set(part))
    arrows = [tuple(map(int, re.findall(r"\d+", tip)[:3])) for tip in tips_in(card, "shuffle")]
    assert {(source, to): records for source, to, records in arrows} == expected
    assert words_in(card, "shuffle").count("has 6 records") == 2
    assert "it would have been 16" in view_of(card, "shuffle")["caption"]


def test_the_cache_view_tells_misses_hits_and_rebuilt_blocks_apart(cells):
    jobs = cells("squares = sc.range(4).map(lambda x: x * x).cache()\nsquares.count()\nsquares.count()")
    assert rows_of(views.card_bundle(jobs))[0]["message"].startswith("Not run: the cache")
    faults.drop_block(cells.names["squares"], 1)
    card = views.card_bundle(jobs + cells("squares.count()"))
    (grid,) = blocks_of(card, "cache", "grid")
    assert [[box["label"] for box in row["boxes"]] for row in grid["rows"]] == [
        ["○ miss", "○ miss"],
        ["✓ hit", "✓ hit"],
        ["✓ hit", "↻ was dropped"],
    ]
    held = sum(block.memory_bytes for block in history.cached[cells.names["squares"].id()].blocks.values())
    assert blocks_of(card, "cache", "heading")[0]["text"] == f"`squares`: MEMORY_ONLY, {held} B in memory"


def test_the_timeline_and_the_replay_show_a_lost_worker_and_the_retry(new_context):
    cells = Cells(new_context("local[2]"))
    faults.crash_task(1)
    card = cells.card("sc.range(4).count()")
    tips = " | ".join(tips_in(card, "timeline"))
    assert "partition 1 was lost with its worker" in tips
    assert "partition 1, attempt 2" in tips
    assert "1 worker lost" in card[views.MIME]["facts"]
    moments = blocks_of(card, "replay", "replay")[0]["moments"]
    assert [time for time, _ in moments] == sorted(time for time, _ in moments)
    assert any(sentence.endswith("again.") for _, sentence in moments)


def test_rdds_of_two_contexts_are_not_mixed_up(new_context):
    program = "kept = sc.range(60_000).map(abs).cache()\nkept.count()"
    jobs = Cells(new_context("local"))(program) + Cells(new_context("local"))(program)
    card = views.card_bundle(jobs)
    assert len(blocks_of(card, "cache", "grid")) == 2
    assert "recomputed" not in [hint.kind for hint in views.hints(jobs)]


def test_a_card_opens_on_a_job_that_has_the_view_asked_for(cells):
    card = views.card_bundle(cells(WORD_COUNT + "    lines.count()"), expanded=True, view="shuffle")
    assert "12 records" in view_of(card, "shuffle")["caption"]


def test_a_straggler_is_named(cells):
    (job,) = cells("sc.range(4, numSlices=4).count()")
    tasks = job.stages[0].tasks_by_id
    slow = next(task for task in tasks.values() if task.partition == 2)
    tasks[slow.id] = slow._replace(end=slow.end + 60, metrics=slow.metrics._replace(run_seconds=60))
    assert "Partition 2 held up" in view_of(views.card_bundle([job]), "timeline")["caption"]


FAILS = """
    try:
        sc.parallelize(["sec" + "ret"], 1).map(lambda key: {}[key]).collect()
    except Exception:
        pass
"""


def test_a_failed_job_shows_its_error(cells):
    card = cells.card(FAILS)
    assert card[views.MIME]["status"] == "failed"
    assert view_of(card, "dag")["blocks"][0]["text"] == "This job failed: KeyError: 'secret'"


@pytest.mark.parametrize("program", [FAILS, "sc.parallelize([('sec' + 'ret', 1)]).reduceByKey(max).count()"])
def test_the_automatic_card_stores_no_records(cells, program):
    assert "secret" in str(cells.card(program))
    assert "secret" not in str(cells.card(program, records=0))


def test_making_a_card_runs_nothing(cells, tmp_path):
    jobs = cells("calls = sc.accumulator(0)\nrdd = sc.range(6).map(lambda x: calls.add(1))\nrdd.collect()")
    with history.recording() as more:
        views.card_bundle(jobs, expanded=True)
        views.save_html(jobs, tmp_path / "card.html")
        plan = views.plan_bundle(inspection.plan(cells.names["rdd"]))
    assert (more, cells.names["calls"].value) == ([], 6)
    assert "Nothing has run" in view_of(plan, "dag")["caption"]


def test_a_card_can_be_made_after_every_event(cells):
    from emberglass_engine.bus import bus
    from emberglass_engine.events import Event
    from emberglass_engine.history import History

    events: list[Event] = []
    bus.subscribe(events.append)
    cells(WORD_COUNT)
    bus.unsubscribe(events.append)
    replayed, progress = History(), []
    for event in events:
        replayed(event)
        if replayed.jobs:
            progress.append(
                views.card_bundle(replayed.jobs, expanded=True, live=True)[views.MIME]["progress"]
            )
    assert progress == sorted(progress)
    assert sorted(set(progress)) == [round(done / 6, 3) for done in range(7)]


@pytest.mark.parametrize(
    "program",
    [
        "sc.emptyRDD().collect()",
        "sc.emptyRDD().count(); sc.emptyRDD().count()",
        "sc.emptyRDD().map(lambda x: (x, x)).reduceByKey(max, 2).collect()",
        "sc.range(3).cartesian(sc.range(2)).coalesce(1).collect()",
        "rdd = sc.range(6); rdd.union(rdd).repartition(3).zipWithIndex().first()",
        "sc.range(9, numSlices=9).treeReduce(max)",
        "sc.range(9).subtract(sc.range(3)).intersection(sc.range(5)).countByValue()",
        "sc.range(9).keyBy(str).partitionBy(2).lookup('3')",
    ],
)
def test_unusual_jobs_have_every_view(cells, program):
    card = cells.card(program)
    assert all(view["caption"] for view in scene.opening_views(card[views.MIME]))
    assert "unknown" not in views.as_text(card)


def test_a_comparison_names_the_difference(cells):
    reduced, grouped = cells(WORD_COUNT), cells("pairs.groupByKey().mapValues(sum).collect()")
    card = views.compare_bundle(reduced, grouped)
    assert re.fullmatch(r"reduceByKey \(job \d+\) vs groupByKey \(job \d+\)", card[views.MIME]["title"])
    assert re.search(r"Records shuffled +12 +16", views.as_text(card))


def test_a_comparison_does_not_blame_the_code_for_starting_the_workers(cells):
    (cold,), (warm,) = cells("sc.range(4).count()"), cells("sc.range(4).count()")
    warm.stages, warm.start, warm.end = cold.stages, cold.start, cold.end
    cold.start -= 5
    card = views.compare_bundle([cold], [warm])
    assert "too close to tell apart" in view_of(card, "numbers")["caption"]
    assert "Waiting for workers" in views.as_text(card)


def test_pages_show_totals_and_the_records_asked_for(cells):
    pages = inspection.peek(cells.names["sc"].range(10), "%glom", start=1, count=2)
    text = views.as_text(views.pages_bundle(pages, name="numbers", start=1))
    assert "[0] 5 records: 1, 2, …" in text
    assert "[1] 5 records: 6, 7, …" in text


def test_a_failure_too_short_for_a_label_still_has_its_cross():
    stage = StageRecord(StageInfo(0, (), (), 1), "succeeded", attempts=1)
    stage.tasks_by_id = {
        0: TaskRecord(0, 0, 0, 0, "1", 1, 1.001, "failed"),
        1: TaskRecord(1, 0, 0, 1, "1", 1.001, 9, "succeeded"),
    }
    job = JobRecord(0, "count", None, 1, [stage], status="succeeded", end=9)
    assert "✕" in words_in(views.card_bundle([job]), "timeline")


def test_the_wording_examples():
    result = doctest.testmod(wording)
    assert result.attempted and not result.failed


def test_the_renderer_has_the_same_colours():
    theme = (Path(__file__).parents[2] / "labextension/style/card/theme.css").read_text()
    assert dict(re.findall(r"--eg-(\w+): light-dark\((#\w+),", theme)) == palette.COLOURS
