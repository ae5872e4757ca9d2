"""Switches Emberglass on in a process, and chooses its engine. Nothing here imports `pyspark`."""

import os
import sys
from collections.abc import Mapping
from typing import get_args

from emberglass import tracebacks
from emberglass_engine import attach
from emberglass_engine.attach import Engine, EngineChoiceError
from emberglass_engine.host import host
from emberglass_engine.masters import is_cluster

ENGINES: tuple[Engine, ...] = get_args(Engine)
# How `emberglass lab` hands its options to the kernels that it starts.
ENGINE_VARIABLE = "EMBERGLASS_ENGINE"
CONF_VARIABLE = "EMBERGLASS_CONF"

_active = False


def activate(engine: Engine | None = None, conf: Mapping[str, str] | None = None) -> None:
    """Make `import pyspark` give the embedded engine or, with engine="spark", real Spark with our listener.

    `conf` holds default Spark settings, as spark-submit's --conf does. In IPython this also does what
    `%load_ext emberglass` does.
    """
    choose_engine(engine)
    host.conf.update(conf or {})
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.extension_manager.load_extension("emberglass")
    else:
        tracebacks.shorten_in_scripts()


def choose_engine(engine: Engine | None = None) -> None:
    """With no engine, keep the choice made so far, or else follow the environment."""
    global _active
    wanted = engine or (None if _active else os.environ.get(ENGINE_VARIABLE) or None)
    if wanted is not None and wanted not in ENGINES:
        raise EngineChoiceError(f"There is no engine {wanted!r}. Choose 'embedded' or 'spark'.")
    # Checked first, so that a refusal leaves the embedded engine usable.
    if wanted == "spark" and "pyspark" not in sys.modules:
        from emberglass_engine import apache

        apache.require()
    attach.activate(wanted)
    if not _active and (settings := os.environ.get(CONF_VARIABLE)):
        import json

        host.conf.update(json.loads(settings))
    _active = True


def engine_for(engine: Engine | None, master: str | None) -> Engine | None:
    """A cluster master selects real Spark by itself."""
    if not master or not is_cluster(master):
        return engine
    if engine == "embedded":
        raise EngineChoiceError(
            f"The embedded engine runs on this machine only, so it cannot use the master {master}. "
            "Choose the spark engine, or a master such as local[4]."
        )
    return "spark"
