"""Capstone: speed up PageRank."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from emberglass import checks
from emberglass.course.datasets import crawl
from emberglass_engine.history import history

exercises = checks.Exercises()

Web = dict[int, list[int]]

_TINY: Web = {0: [1, 2], 1: [2], 2: [0]}


@exercises.add
def prepare_links(answer: Any) -> None:
    """The links are parsed once, shuffled once, and ready for any number of joins."""
    pages = crawl(4, links=2)
    parse, calls = checks.counted(_parse)
    with _tidy_cache():
        run = checks.run(answer, checks.rdd(pages), parse)
        checks.expect_records(run, _web(pages).items(), hint="Start with `pages.mapValues(parse)`.")
        checks.expect_nothing_collected(run)
        checks.expect(
            run.returned.partitioner and run.returned.getNumPartitions() == 2,
            "Your RDD does not have a partitioner with two partitions.",
            "Use `partitionBy(2)`, with no `map` after it.",
        )
        again = checks.run(lambda links: links.count(), run.returned)
        checks.expect_cache_hits(
            again, 2, hint="Call `cache()` last, so that it keeps the partitioned links."
        )
    checks.expect(calls.value <= len(pages), f"`parse` ran {calls.value} times for {len(pages)} pages.")


@exercises.add
def one_round(answer: Any) -> None:
    """The join needed no shuffle, and the shares were added up before they moved."""
    for web in (_TINY, _web(crawl(60))):
        ranks = {page: 1.0 + page % 2 for page in web}
        with _tidy_cache():
            run = checks.run(answer, *(checks.rdd(table.items(), by_key=True) for table in (web, ranks)))
        expected = _round(web, ranks)
        checks.expect_records(
            run,
            expected.items(),
            hint="Join, `flatMap(shares_of)`, add up each page's shares, and apply `new_rank` to each sum.",
            mistakes=[
                (
                    [(page, (rank - 0.15) / 0.85) for page, rank in expected.items()],
                    "Those are the sums of the shares. Now apply `new_rank` to them.",
                )
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 1, hint="Join `links` and `ranks` just as they are given.")
        checks.expect(
            run.returned.partitioner,
            "The new ranks have no partitioner, so the next round would shuffle them again.",
            "`map` loses it, and `mapValues` keeps it.",
        )
    checks.expect_shuffled_records(run, under=200)


@exercises.add
def fast_pagerank(answer: Any) -> None:
    """Each page was parsed once, and each round made one small shuffle. On to the race!"""
    for pages, rounds in ((crawl(4, links=2), 2), (crawl(60), 3)):
        web = _web(pages)
        history_of_ranks = [dict.fromkeys(web, 1.0)]
        for _ in range(rounds):
            history_of_ranks.append(_round(web, history_of_ranks[-1]))
        parse, calls = checks.counted(_parse)
        with _tidy_cache():
            run = checks.run(answer, checks.rdd(pages), parse, rounds)
        checks.expect_records(
            run,
            history_of_ranks[-1].items(),
            hint="Start every page at 1.0, and call `one_round` as often as `rounds` says.",
            mistakes=[
                (
                    list(history_of_ranks[1].items()),
                    "That is one round. Feed each round's ranks to the next.",
                ),
                (
                    list(history_of_ranks[0].items()),
                    "The ranks never changed. Write `ranks = one_round(...)`.",
                ),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect(
            calls.value <= len(pages),
            f"`parse` ran {calls.value} times for {len(pages)} pages.",
            "Call `prepare_links` once, before the loop.",
        )
        checks.expect_shuffles(run, rounds + 1, hint="Make the first ranks with `links.mapValues`.")
    checks.expect_shuffled_records(run, under=200 * rounds)


@contextmanager
def _tidy_cache() -> Iterator[None]:
    """Each try at an exercise would otherwise leave its RDDs in the student's cache."""
    before = set(history.cached)
    try:
        yield
    finally:
        from emberglass_engine.api.inspection import unpersist

        for rdd_id in set(history.cached) - before:
            unpersist(rdd_id)


def _parse(html: str) -> list[int]:
    return [int(target) for target in re.findall(r"/page/(\d+)", html)]


def _web(pages: list[tuple[int, str]]) -> Web:
    return {page: _parse(html) for page, html in pages}


def _round(web: Web, ranks: dict[int, float]) -> dict[int, float]:
    totals = dict.fromkeys(web, 0.0)
    for page, targets in web.items():
        for target in targets:
            totals[target] += ranks[page] / len(targets)
    return {page: 0.15 + 0.85 * total for page, total in totals.items()}
