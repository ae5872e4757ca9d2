"""Apache Spark reports far less than the embedded engine. What is missing must not be drawn as zero."""

import pytest

from emberglass import views
from support.cards import WORD_COUNT, blocks_of, rows_of, view_of, words_in


def as_spark_reports(job):
    job.engine = "spark"
    for stage in job.stages:
        for task in stage.tasks:
            write = task.metrics.shuffle_write
            unknown = {"records_in": None, "records": None, "combined": None, "blocks": None, "captured": ()}
            cache = [
                a._replace(inferred=True, compute_seconds=None, read_seconds=None) for a in task.metrics.cache
            ]
            metrics = task.metrics._replace(
                steps=(),
                cpu_seconds=None,
                cache=tuple(cache),
                shuffle_write=write and write._replace(**unknown),
            )
            stage.tasks_by_id[task.id] = task._replace(metrics=metrics, worker="driver")
    return job


@pytest.fixture
def jobs(cells):
    return list(
        map(as_spark_reports, cells(WORD_COUNT.replace("collect()", "cache().count(); counts.count()")))
    )


def test_counts_are_unknown(jobs):
    card = views.card_bundle(jobs[:1], expanded=True)
    assert {box["label"] for row in rows_of(card) for box in row["boxes"]} == {"size unknown"}
    assert card[views.MIME]["view"] == "dag"
    assert not any("record" in word for word in words_in(card, "dag") + words_in(card, "shuffle"))
    assert "does not report" in blocks_of(card, "shuffle", "note")[0]["text"]
    assert any(fact.endswith(" B shuffled") for fact in card[views.MIME]["facts"])


def test_cache_hits_are_labelled_as_inferred(jobs):
    card = views.card_bundle(jobs, expanded=True)
    assert "3 cache hits (inferred)" in card[views.MIME]["facts"]
    assert "saved" not in view_of(card, "cache")["caption"]
    assert all("inferred" in box["flag"] for box in blocks_of(card, "cache", "grid")[0]["rows"][1]["boxes"])
    assert {box["flag"] for box in rows_of(card)[3]["boxes"]} == {"from cache (inferred)"}
    assert "3 hits (inferred)" in words_in(card, "dag")


def test_an_executor_has_a_lane_per_core(jobs):
    tasks = jobs[0].stages[0].tasks_by_id
    for task in list(tasks.values()):
        tasks[task.id] = task._replace(start=jobs[0].start, end=jobs[0].stages[0].end)
    (drawing,) = blocks_of(views.card_bundle(jobs[:1]), "timeline", "drawing")
    prefix = f"Stage {jobs[0].stages[0].info.id}, partition"
    bars = [mark for mark in drawing["marks"] if mark.get("tip", "").startswith(prefix)]
    assert len({shape["box"][1] for bar in bars for shape in bar["shapes"] if "stroke" in shape}) == 2


def test_a_step_that_one_stage_ran_is_not_called_unrun_because_another_was_skipped(cells, jobs):
    (job,) = map(as_spark_reports, cells("counts.join(pairs).count()"))
    assert [row["title"] for row in rows_of(views.card_bundle([job])) if "message" in row] == []


def test_a_comparison_falls_back_on_bytes(jobs):
    card = views.compare_bundle(jobs[:1], jobs[1:])
    assert "0 bytes instead of" in view_of(card, "numbers")["caption"]
