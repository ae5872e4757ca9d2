"""The public functions in plain Python, and the widgets through their controls."""

import pytest

import emberglass
from emberglass import checks
from emberglass.magics.time import report
from emberglass.notebook.table import Table
from emberglass.views import MIME, as_text
from emberglass.views.scene import opening_views
from emberglass.widgets.explorer import Explorer
from emberglass.widgets.playground import Playground
from emberglass_engine.events import StageInfo, TaskMetrics
from emberglass_engine.record import JobRecord, StageRecord, TaskRecord


def job(number, start, end, tasks):
    """Each task is its seconds, and its CPU seconds."""
    stage = StageRecord(StageInfo(number, (), (), len(tasks)))
    for index, (seconds, cpu) in enumerate(tasks, start=10 * number):
        metrics = TaskMetrics(seconds, 0, 0, 0, cpu)
        stage.tasks_by_id[index] = TaskRecord(index, number, 0, 0, "1", start, end, "succeeded", metrics)
    return JobRecord(number, "count", None, start, [stage], cores=2, status="succeeded", end=end)


def test_every_public_name_exists():
    assert all(getattr(emberglass, name).__doc__ for name in emberglass.__all__)


def test_timing_counts_overlapping_jobs_once_and_leaves_out_the_gaps():
    spent = emberglass.timing(
        [job(0, 1, 3, [(2, 2)]), job(1, 2, 4, [(2, 2)]), job(2, 9, 10, [(1, 1), (1, 1)])]
    )
    assert (spent.seconds, spent.task_seconds, spent.cpu_seconds, spent.speedup) == (4, 6, 6, 1.5)


def test_the_time_report_does_not_pass_waiting_off_as_computing():
    assert "waited" not in report([job(0, 1, 2, [(1, 1), (1, 1)])])
    assert "2.0x (2.0 s of tasks in 1.0 s, up to 2 at once), but 0.4x in CPU" in report(
        [job(0, 1, 2, [(1, 0.2)] * 2)]
    )
    assert "Worker CPU time: unknown" in report([job(0, 1, 2, [(1, None)])])


def test_records_cards_and_faults_work_in_a_script(sc, tmp_path):
    pairs = sc.parallelize("abab", 2).map(lambda letter: (letter, 1))
    emberglass.fail_task(1)
    with emberglass.watch() as jobs:
        pairs.reduceByKey(max).collect()
    assert [task.status for task in jobs[0].tasks].count("failed") == 1
    assert "('a', 1)" in str(emberglass.glom(pairs))
    assert emberglass.last_job() is jobs[0] is emberglass.jobs()[-1]
    assert "2 stages" in str(emberglass.card())
    assert emberglass.save_html(tmp_path / "job.html").stat().st_size > 1000
    assert emberglass.info().master == "local[2]"


def test_bad_arguments_name_the_cause(tmp_path):
    with pytest.raises(ValueError, match=r"no view 'graph'\. Choose from partitions, dag"):
        emberglass.card(view="graph")
    with pytest.raises(ValueError, match="got no job"):
        emberglass.save_html(tmp_path / "card.html", [])
    with pytest.raises(ValueError, match="got no job"):
        emberglass.compare([], [])
    with pytest.raises(ValueError, match="Expected an RDD"):
        emberglass.drop_block([1], 0)


def test_glom_counts_each_chosen_partition_once(sc):
    for chosen in (1, [1, 1]):
        assert "1 partition · 3 records" in str(emberglass.glom(sc.range(6, numSlices=2), partitions=chosen))


def test_a_table_keeps_text_as_text():
    assert "<script>" not in Table("<script>", ["<script>"], [["<script>"]])._repr_html_()


def test_the_explorer_pages_through_a_partition_and_leaves_no_trace(sc):
    seen = sc.accumulator(0)
    explorer = Explorer(sc.range(50, numSlices=2).map(lambda n: seen.add(1) or f"r{n}"), page_size=10)

    def shown():
        return as_text(explorer.records.outputs[0]["data"])

    assert "'r9'" in shown() and "'r10'" not in shown() and explorer.previous.disabled
    explorer.next.click()
    explorer.next.click()
    assert "'r24'" in shown() and explorer.next.disabled
    explorer.partition.value = 1
    assert "'r25'" in shown() and explorer.page.value == 1
    assert seen.value == 0


def test_the_explorer_shows_a_failure_in_place(sc):
    explorer = Explorer(sc.parallelize([1, 0], 2).map(lambda n: 1 / n), page_size=10)
    explorer.partition.value = 1
    assert "ZeroDivisionError" in explorer.records.outputs[0]["data"]["text/plain"]


def test_the_playground_reruns_on_real_workers(new_context):
    new_context("local[1]", {"spark.kept": "yes"})
    calls = []

    def run(sc, partitions):
        calls.append((sc.master, partitions, sc.getConf().get("spark.kept")))
        return sc.range(10, numSlices=partitions).sum()

    playground = Playground(run, partitions=2, max_partitions=8, max_workers=4)
    playground.partitions.value = 5
    playground.workers.value = 2
    assert calls == [("local[1]", 2, "yes"), ("local[1]", 5, "yes"), ("local[2]", 5, "yes")]
    assert "5 tasks" in playground.card.outputs[0]["data"][MIME]["facts"]
    assert playground.table.outputs[0]["data"]["text/plain"].count("45\n") >= 2


def test_the_widgets_say_what_they_need(sc):
    with pytest.raises(ValueError, match="two arguments"):
        emberglass.playground(lambda: 1)
    with pytest.raises(ValueError, match="no partitions"):
        emberglass.explore(sc.emptyRDD())


def test_glom_names_a_dataframe_as_one_and_needs_a_partition(sc):
    frame = checks.dataframe([(1,)], "a int")
    assert "DataFrame, partition 0" in str(emberglass.glom(frame, partitions=0))
    with pytest.raises(ValueError, match="at least one partition"):
        emberglass.glom(frame, partitions=[])


def test_a_card_is_never_saved_over_another_kind_of_file(sc, tmp_path):
    sc.range(3).count()
    (tmp_path / "mine.ipynb").write_text("my work")
    with pytest.raises(ValueError, match=r"ends in \.html"):
        emberglass.save_html(tmp_path / "mine.ipynb")
    assert (tmp_path / "mine.ipynb").read_text() == "my work"


def test_a_save_is_not_drawn_as_empty_partitions(sc, tmp_path):
    sc.range(4, numSlices=2).saveAsTextFile(str(tmp_path / "out"))
    text = str(emberglass.card())
    assert "done by the workers)\n      [0] done\n      [1] done" in text and "empty" not in text


def test_time_says_that_a_query_beside_a_job_is_not_counted():
    assert "not counting 1 query in the DataFrame engine" in report([job(0, 1, 2, [(1, 1)])], queries=[0])


def test_nearly_all_is_not_rounded_to_all(sc):
    sc.parallelize([(1, 1)] * 3000 + [(2, 1)], 2).partitionBy(2).count()
    text = str(emberglass.card())
    assert all(f"{words} over 99%" in " ".join(text.split()) for words in ("skew:", "holds", "got"))


def test_the_trail_never_says_that_a_save_made_nothing_from_a_record(sc, tmp_path):
    with emberglass.recording(5):
        sc.range(4, numSlices=2).saveAsTextFile(str(tmp_path / "out"))
    partitions = opening_views(emberglass.card().bundle[MIME])[0]
    assert [row["whole"] for row in partitions["blocks"][0]["rows"]] == [True, False]
