"""Adds a cell's DataFrame queries to its card, a page for each."""

from collections.abc import Sequence

from emberglass_engine.sql.query_history import QueryRecord

from ..run import Options
from ..scene import Page, Scene, Status, Table, View, note, page, scene, stored_size
from ..wording import clip, count, duration, failure, joint_title, place, size
from .plans import plans_view
from .stages import exchanges_of, stages_view

MAX_PAGES = 6
PAGE_BYTES = 120_000  # more pages are added while all of them fit in this
CACHE_VIEW = "cached-frames"  # a card may also have the Cache view of RDDs


def with_queries(
    jobs_card: Scene | None,
    queries: Sequence[QueryRecord],
    options: Options,
    expanded: bool,
    view: str | None,
    engine: str,
) -> Scene:
    """On Apache Spark a query runs as jobs, so their card says what happened, and gains the plans."""
    pages: list[Page] = []
    room = PAGE_BYTES
    for query in reversed(_telling(queries)):
        candidate = _page(query, options, engine)
        room -= stored_size(candidate["views"])
        if pages and room < 0:
            break
        pages.insert(0, candidate)
    opens_on_query = not jobs_card or view in (None, "plans", "stages")
    if jobs_card and engine == "spark":
        jobs_card["pages"] += pages
        if opens_on_query:
            jobs_card["page"], jobs_card["view"] = pages[-1]["id"], view
        return jobs_card
    running = options.live or any(query.end is None for query in queries)
    title = joint_title(map(_title, queries))
    if opens_on_query and view == "cache":
        view = CACHE_VIEW
    card = scene(title, _facts(queries), "running" if running else pages[-1]["status"], pages, expanded, view)
    if jobs_card:
        card["title"] = clip(f"{jobs_card['title']}, {title}" if jobs_card["title"] != title else title, 60)
        card["facts"] = [*jobs_card["facts"], count(len(queries), "query", "queries")]
        card["pages"] = jobs_card["pages"] + pages
        card["hints"], card["shared"] = jobs_card["hints"], jobs_card["shared"]
        if jobs_card["status"] != "succeeded":
            card["status"] = jobs_card["status"]
        if not opens_on_query:
            card["page"] = jobs_card["page"]
    return card


def _telling(queries: Sequence[QueryRecord]) -> Sequence[QueryRecord]:
    """The last query and, of the others, first those with plans: in a quick loop only some have them."""
    ranked = sorted(queries[:-1], key=lambda query: query.start.detailed)
    return [*sorted(ranked[1 - MAX_PAGES :], key=lambda query: query.id), queries[-1]]


def _why_no_plan(query: QueryRecord) -> str:
    if not query.complete:
        return "The plan is on its way."
    if query.start.detailed:
        return "The engine reported no plan for this query."
    return "No plan was recorded: a command has none, and in a quick run of queries only some get one."


def status_of(query: QueryRecord) -> Status:
    return query.end.outcome if query.end else "running"


def _title(query: QueryRecord) -> str:
    return f"{query.start.action}()"


def _facts(queries: Sequence[QueryRecord]) -> list[str]:
    facts = [count(len(queries), "query", "queries")] if len(queries) > 1 else []
    if all(query.plans for query in queries):
        shuffles = sum(len(exchanges_of(query.plans)) for query in queries if query.plans)
        facts.append(count(shuffles, "exchange") if shuffles else "no exchange")
    if all(query.end for query in queries):
        facts.append(duration(sum(query.seconds or 0 for query in queries)))
    if hits := sum(use.hit for query in queries for use in query.start.caches):
        facts.append(count(hits, "cache hit"))
    return facts


def _page(query: QueryRecord, options: Options, engine: str) -> Page:
    status = status_of(query)
    if query.plans:
        views = [plans_view(query.plans, engine), stages_view(query, query.plans, engine)]
    else:
        views = [{"id": "plans", "title": "Plans", "blocks": [], "caption": _why_no_plan(query)}]
    if query.start.caches:
        views.append(_cache_view(query, options))
    if query.end and status == "failed":
        views[0]["blocks"].insert(0, note(failure("query", query.end.error, not options.private), "bad"))
    purpose = "filling the cache" if query.start.fills_cache is not None else f"query {query.id}"
    return page(views, status, f"query {query.id}", _title(query), f"{purpose} · {duration(query.seconds)}")


def _cache_view(query: QueryRecord, options: Options) -> View:
    table: Table = {
        "kind": "table",
        "head": ["Cached DataFrame", "This time", "Rows", "Partitions", "Size", "Took to compute"],
        "rows": [
            [
                {
                    "text": clip(frame.name or f"cached in {place(frame.site, options.cell_file)}", 60),
                    "mono": True,
                },
                {"text": "hit: read from the cache" if hit else "miss: computed, and kept"},
                {"text": f"{sum(frame.partition_rows):,}"},
                {"text": f"{len(frame.partition_rows):,}"},
                {"text": size(frame.size)},
                {"text": duration(frame.compute_seconds)},
            ]
            for frame, hit in query.start.caches
        ],
    }
    saved = [use.frame.compute_seconds for use in query.start.caches if use.hit]
    caption = (
        f"The query started from kept rows, which had taken {duration(sum(saved))} to compute."
        if saved
        else "`cache()` is lazy too: this first action computed the rows, and the next one will find them."
    )
    return {"id": CACHE_VIEW, "title": "Cache", "blocks": [table], "caption": caption}
