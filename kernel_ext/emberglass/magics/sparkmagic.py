"""`%%configure`, `%%local` and `%%info`, for notebooks that were written for sparkmagic and Livy."""

import json
from typing import Any

from IPython.display import display

from emberglass.api import session
from emberglass.magics.arguments import MagicParser, add_magic
from emberglass.magics.exports import exports
from emberglass.magics.tables import info_table
from emberglass.notebook.source import Body
from emberglass_engine import attach

_LIVY_SETTINGS = {
    "name": "spark.app.name",
    "master": "spark.master",
    "driverMemory": "spark.driver.memory",
    "driverCores": "spark.driver.cores",
    "executorMemory": "spark.executor.memory",
    "executorCores": "spark.executor.cores",
    "numExecutors": "spark.executor.instances",
    "queue": "spark.yarn.queue",
    "jars": "spark.jars",
    "files": "spark.files",
    "pyFiles": "spark.submit.pyFiles",
    "archives": "spark.archives",
}
_FOR_LIVY_ITSELF = ("kind", "proxyUser", "heartbeatTimeoutInSecond", "ttl")
_EXAMPLE = '{"executorMemory": "1g", "conf": {"spark.default.parallelism": 8}}'

configure_parser = MagicParser("%%configure")
configure_parser.add_argument("-f", "--force", action="store_true", help="restart Spark if it is running")
configure_parser.add_argument("json", nargs="*", help="the settings, if they are not in the cell's body")


def configure(shell: Any, line: str, cell: str = "") -> None:
    """Give Spark its settings as JSON, in Livy's form:

        %%configure -f
        {"executorMemory": "1g", "conf": {"spark.default.parallelism": 8}}

    They hold from the next start, and replace those of an earlier %%configure.
    """
    options, brace, rest = line.partition("{")
    args = configure_parser.parse_line(options)
    conf = _spark_settings(" ".join(args.json) + brace + rest + cell)
    if not session.active_context():
        session.configure(conf)
        print("Spark will start with these settings.")
    elif not args.force:
        configure_parser.error(
            "Spark is running already. Add -f to restart it, which drops its RDDs and cache"
        )
    else:
        # With no settings start() would keep the context, and -f promises a new one.
        if not conf:
            session.configure(conf)
            session.stop()
        session.start(conf=conf)
    if "spark.executor.instances" in conf and attach.chosen_engine() == "embedded":
        wanted = f'"master": "local[{conf["spark.executor.instances"]}]"'
        print(
            f"numExecutors only applies to a cluster. For that many workers on this machine, give {wanted}."
        )


def _spark_settings(text: str) -> dict[str, object]:
    try:
        given = json.loads(text)
    except json.JSONDecodeError as error:
        configure_parser.error(
            f"the settings are not JSON ({error.msg}, line {error.lineno}). Try {_EXAMPLE}"
        )
    if not isinstance(given, dict) or not isinstance(given.get("conf", {}), dict):
        configure_parser.error(f"expected an object, such as {_EXAMPLE}")
    conf = dict(given.pop("conf", {}))
    for key, value in given.items():
        if key in _LIVY_SETTINGS or key.startswith("spark."):
            conf[_LIVY_SETTINGS.get(key, key)] = (
                ",".join(map(str, value)) if isinstance(value, list) else value
            )
        elif key not in _FOR_LIVY_ITSELF:
            configure_parser.error(f"unknown setting {key!r}. Use conf, {', '.join(_LIVY_SETTINGS)}")
    return conf


def local(shell: Any, line: str, cell: str) -> Any:
    """Run the cell as ordinary Python, where a name exported with -o is the pandas DataFrame.

    From then on such a name is the Spark DataFrame in plain cells, as in sparkmagic's PySpark kernel.
    """
    MagicParser("%%local").parse_line(line)
    with exports.showing(shell, "local"):
        exports.plain_cells = "spark"
        return Body(shell, cell, header="%%local").run()


def info(shell: Any, line: str, cell: str = "") -> None:
    """Show the running context and its workers, as `%spark info` does."""
    MagicParser("%%info").parse_line(f"{line} {cell}")
    display(info_table())


def _allow_empty_bodies(lines: list[str]) -> list[str]:
    """IPython refuses a cell magic with no body, which is how sparkmagic's users write these two."""
    written = [line for line in lines if line.strip()]
    if len(written) == 1 and written[0].split()[0] in ("%%info", "%%configure"):
        return [written[0].rstrip("\n") + "\n", " \n"]
    return lines


def register(shell: Any) -> None:
    add_magic(shell, "%%configure", configure, configure_parser, expand=False)
    add_magic(shell, "%%local", local)
    add_magic(shell, "%%info", info)
    shell.input_transformers_cleanup.append(_allow_empty_bodies)
