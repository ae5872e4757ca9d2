"""However large the job, its card stays small, and a live update redoes only what changed."""

import json

import pytest

from emberglass import views
from emberglass.views import card as card_module
from support.cards import blocks_of, rows_of, saved_size, tips_in, view_of

LIMIT = 500_000


def test_a_thousand_tasks(cells):
    jobs = cells("sc.range(5000, numSlices=960).map(lambda x: (x % 97, 1)).reduceByKey(max, 40).count()")
    card = views.card_bundle(jobs, expanded=True)
    assert "1,000 tasks" in card[views.MIME]["facts"]
    assert saved_size(card) < LIMIT
    assert len(json.dumps(views.card_bundle(jobs, expanded=True, live=True))) < 150_000
    assert "5,000 records" in rows_of(card)[0]["notes"]
    # Thin bars merge, but no task is dropped.
    tips = tips_in(card, "timeline")
    merged = sum(int(tip.split()[0]) for tip in tips if " tasks of " in tip)
    assert merged + sum(", partition " in tip for tip in tips) == 1000
    assert len(tips) < 300


def test_a_loop_of_five_hundred_jobs(cells, monkeypatch):
    jobs = cells("""
        base = sc.range(100).map(abs).cache()
        for i in range(500):
            base.map(lambda x: x * i).sum()
    """)
    card = views.card_bundle(jobs, expanded=True)
    assert saved_size(card) < LIMIT
    ((_, _, count, stages, tasks, hits, _),) = blocks_of(card, "jobs", "table")[0]["rows"]
    assert [cell["text"] for cell in (count, stages, tasks, hits)] == ["500", "500", "1,000", "998"]
    assert "998 of 1,000 reads" in view_of(card, "cache")["caption"]

    views.card_bundle(jobs[:-1], live=True)
    laid_out, real = [], card_module.Run
    monkeypatch.setattr(card_module, "Run", lambda job, *rest: laid_out.append(job.id) or real(job, *rest))
    live = views.card_bundle(jobs, live=True)
    assert laid_out == [jobs[-1].id]
    assert len(json.dumps(live)) < 100_000


@pytest.mark.parametrize(
    ("partitions", "length", "steps", "step"),
    [
        (16, 1000, 22, "map(lambda x: '\"🔥\\\\' * 90)"),
        (4, 1000, 14, "map(abs)"),
        (70, 700, 30, "map(lambda x: 'x' * 300)"),
        (8, 80, 30, "repartition(8)"),
        (8, 200, 20, "map(lambda _: 'x' * 99)" + ".map(str)" * 9 + ".repartition(8)"),
    ],
)
def test_long_lineages_with_long_records(cells, partitions, length, steps, step):
    program = f"rdd = sc.range({length}, numSlices={partitions})\nfor _ in range({steps}): rdd = rdd.{step}"
    card = cells.card(f"{program}\nrdd.count()\nrdd.count()\nrdd.map(str).count()", records=50)
    assert saved_size(card) < LIMIT
    assert any("records" in box for box in rows_of(card)[-2]["boxes"])
