"""Learn Apache Spark by watching it work.

`activate()` makes `import pyspark` work with no Java. The other names are what the magics call. They are
imported on first use, so that a script which needs none of them starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from emberglass.activation import activate

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from emberglass.api import figures
    from emberglass.api.cards import automatic_cards, card, compare, dag, glom, save_html, watch
    from emberglass.api.faults import crash_task, drop_block, fail_task, kill_worker, slow_task
    from emberglass.api.records import hints, jobs, last_job, recording, timing
    from emberglass.api.session import cached, cancel, configure, info, start, stop
    from emberglass.widgets.explorer import explore
    from emberglass.widgets.playground import playground

_HOMES = {
    "api.cards": ("automatic_cards", "card", "compare", "dag", "glom", "save_html", "watch"),
    "api.faults": ("crash_task", "drop_block", "fail_task", "kill_worker", "slow_task"),
    "api.records": ("hints", "jobs", "last_job", "recording", "timing"),
    "api.session": ("cached", "cancel", "configure", "info", "start", "stop"),
    "widgets.explorer": ("explore",),
    "widgets.playground": ("playground",),
}

__all__ = [
    "activate",
    "automatic_cards",
    "cached",
    "cancel",
    "card",
    "compare",
    "configure",
    "crash_task",
    "dag",
    "drop_block",
    "explore",
    "fail_task",
    "figures",
    "glom",
    "hints",
    "info",
    "jobs",
    "kill_worker",
    "last_job",
    "playground",
    "recording",
    "save_html",
    "slow_task",
    "start",
    "stop",
    "timing",
    "watch",
]


def __getattr__(name: str) -> Any:
    if name == "figures":
        return import_module("emberglass.api.figures")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"emberglass.{home}"), name)
    raise AttributeError(f"module 'emberglass' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """What `%load_ext emberglass` calls."""
    from emberglass.notebook.extension import load

    load(shell)
