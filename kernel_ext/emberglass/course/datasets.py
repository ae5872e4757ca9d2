"""The course's data. All of it is made up, from fixed seeds."""

import random
from itertools import product
from typing import TypeVar

T = TypeVar("T")

_WEATHER = ["Fog", "Rain", "Clear sky", "A gale", "Low cloud", "Sleet", "A light wind"]
_TIMES = ["at dawn", "at noon", "at dusk", "all night", "before the tide", "after the storm"]
_SEEN = [
    "The ferry",
    "A trawler",
    "The pilot boat",
    "A seal",
    "The supply boat",
    "A yacht",
    "A whale",
    "The tug",
]
_DEEDS = ["passed", "waited off", "came round", "sheltered near", "drifted towards", "turned back at"]
_PLACES = ["the point", "the harbour", "the reef", "the north rocks", "the old pier", "the island", "the bay"]
_CHORES = [
    "Lit the lamp",
    "Cleaned the glass",
    "Wound the clock",
    "Sounded the horn",
    "Painted the rail",
    "Counted the gulls",
    "Mended the ladder",
]
_TITLE_STARTS = ["Silent", "Last", "Copper", "Midnight", "Paper", "Distant", "Crooked", "Winter"]
_TITLE_ENDS = ["Harbour", "Lantern", "Orchard", "Signal", "Voyage"]
_GENRES = ["comedy", "drama", "mystery", "adventure"]
_UNRATED_FILMS = 3


def files() -> dict[str, str]:
    """What notebooks/data holds, by name."""
    return {"logbook.txt": _text(logbook()), "films.csv": _text(films()), "ratings.csv": _text(ratings())}


def logbook(lines: int = 2000) -> list[str]:
    """A lighthouse's log."""
    chance = random.Random(1)

    def entry() -> str:
        weather, time, seen, deed, place, chore = (
            _favouring_the_first(chance, words)
            for words in (_WEATHER, _TIMES, _SEEN, _DEEDS, _PLACES, _CHORES)
        )
        return chance.choice([f"{weather} {time}. {chore}.", f"{seen} {deed} {place}, {time}."])

    return [entry() for _ in range(lines)]


def films() -> list[str]:
    chance = random.Random(2)
    titles = [f"The {start} {end}" for start, end in product(_TITLE_STARTS, _TITLE_ENDS)]
    chance.shuffle(titles)
    rows = (
        f"{film},{title},{chance.choice(_GENRES)},{chance.randint(1970, 2024)}"
        for film, title in enumerate(titles, 1)
    )
    return ["film,title,genre,year", *rows]


def ratings(users: int = 600) -> list[str]:
    """Each user gives eight films from one to five stars."""
    chance = random.Random(3)
    rated = list(range(1, len(_TITLE_STARTS) * len(_TITLE_ENDS) + 1 - _UNRATED_FILMS))
    quality = {film: chance.uniform(2, 4.5) for film in rated}
    rows = ["user,film,stars"]
    for user in range(1, users + 1):
        seen: dict[int, None] = {}
        while len(seen) < 8:
            seen[_favouring_the_first(chance, rated)] = None
        rows += [f"{user},{film},{min(5, max(1, round(chance.gauss(quality[film], 0.9))))}" for film in seen]
    return rows


def crawl(pages: int, links: int = 20) -> list[tuple[int, str]]:
    """A small web, as (page number, HTML). Each page links to the next, so that none is cut off."""
    chance = random.Random(4)
    by_fame = chance.sample(range(pages), pages)

    def html(page: int) -> str:
        targets = {(page + 1) % pages, *(_favouring_the_first(chance, by_fame) for _ in range(links - 1))} - {
            page
        }
        items = "".join(f'<li><a href="/page/{target}">Page {target}</a></li>' for target in sorted(targets))
        return f"<h1>Page {page}</h1><ul>{items}</ul>"

    return [(page, html(page)) for page in range(pages)]


def _favouring_the_first(chance: random.Random, items: list[T]) -> T:
    return items[int(len(items) * chance.random() ** 2)]


def _text(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"
