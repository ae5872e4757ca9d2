"""`%spark start|stop|info|cache|jobs|compare|kill|cards|save`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from IPython.display import display

from emberglass.api import cards, faults, session
from emberglass.api.records import Jobs
from emberglass.cli.spark_options import add_spark_options, conf_from
from emberglass.magics import tables
from emberglass.magics.arguments import MagicParser, add_magic, whole_number
from emberglass.notebook import predefined
from emberglass.tracebacks import UsageMistake

parser = MagicParser("%spark")
_commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="%spark")


def _start(shell: Any, args: Namespace) -> None:
    """Start Spark now. With a master or settings, replace the context that is running."""
    session.start(engine=args.engine, conf=conf_from(args))
    if info := session.info():
        print(tables.running_sentence(info))


def _stop(shell: Any, args: Namespace) -> None:
    """Stop Spark. The next use of sc or spark starts it again."""
    print("Spark has stopped." if session.active_context() else "Spark is not running.")
    session.stop()
    predefined.start_again_on_use()


def _info(shell: Any, args: Namespace) -> None:
    """Show the engine, the master and the workers."""
    display(tables.info_table())


def _cache(shell: Any, args: Namespace) -> None:
    """List the RDDs and DataFrames that are in the cache."""
    display(*tables.cache_tables())


def _jobs(shell: Any, args: Namespace) -> None:
    """List the recent jobs and DataFrame queries, or show the card of the given jobs."""
    display(*[cards.card(args.job)] if args.job else tables.jobs_tables())


def _compare(shell: Any, args: Namespace) -> None:
    """Show side by side the latest two actions, two job numbers, or two variables that hold job records."""
    if (args.first is None) != (args.second is None):
        raise UsageMistake("%spark compare takes two jobs, or none for the latest two actions.")
    named = args.first and not args.first.isdecimal() and not args.second.isdecimal()
    labels = (args.first, args.second) if named else None
    display(cards.compare(_named_jobs(shell, args.first), _named_jobs(shell, args.second), labels))


def _kill(shell: Any, args: Namespace) -> None:
    """Kill a worker, with its cached partitions and shuffle output."""
    worker = faults.kill_worker(args.worker)
    print(f"Killed worker {worker}. A new one starts, and lost data is rebuilt when a job needs it.")


def _cards(shell: Any, args: Namespace) -> None:
    """Switch the automatic card on or off."""
    cards.automatic_cards(args.state == "on")
    print(
        "Every cell that runs a job gets a card." if args.state == "on" else "Only %%spark cells get a card."
    )


def _save(shell: Any, args: Namespace) -> None:
    """Save the latest action, or the given jobs, as one interactive HTML file."""
    try:
        print(f"Saved {cards.save_html(args.file, args.job or None)}")
    except OSError as error:
        raise UsageMistake(f"Cannot write {args.file}: {error.strerror}.") from None


def _named_jobs(shell: Any, word: str | None) -> Jobs:
    if word is None or word.isdecimal():
        return None if word is None else int(word)
    if word not in shell.user_ns:
        raise UsageMistake(
            f"{word!r} is neither a job's number nor a variable. `%spark jobs` lists the jobs."
        )
    jobs: Jobs = shell.user_ns[word]
    return jobs


def _command(function: Callable[[Any, Namespace], None]) -> MagicParser:
    command = _commands.add_parser(function.__name__.lstrip("_"), help=function.__doc__)
    command.set_defaults(run=function)
    return command


add_spark_options(_command(_start))
for _function in (_stop, _info, _cache):
    _command(_function)
_command(_jobs).add_argument("job", nargs="*", type=whole_number, metavar="JOB")
_comparing = _command(_compare)
_comparing.add_argument("first", nargs="?", metavar="A")
_comparing.add_argument("second", nargs="?", metavar="B")
_command(_kill).add_argument("worker", nargs="?", metavar="WORKER")
_command(_cards).add_argument("state", choices=("on", "off"))
_saving = _command(_save)
_saving.add_argument("file", metavar="FILE")
_saving.add_argument("job", nargs="*", type=whole_number, metavar="JOB")
parser.set_defaults(run=_info)
parser.epilog = "".join(
    command.format_usage().replace("usage:", " " * 6) for command in _commands.choices.values()
)


def spark_line(shell: Any, line: str) -> None:
    """Start, stop and look into Spark. With no command, the same as `%spark info`."""
    args = parser.parse_line(line)
    try:
        args.run(shell, args)
    except Exception as error:
        # The engine would name the line that called it, which for a magic is IPython's.
        if hasattr(error, "_render_traceback_"):
            raise UsageMistake(str(error)) from None
        raise


def register(shell: Any) -> None:
    add_magic(shell, "%spark", spark_line, parser)
