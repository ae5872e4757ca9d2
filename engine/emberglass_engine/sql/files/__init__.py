"""DataFrames from and to files, as Spark reads and writes them.

The server imports the parsers from this package, so the client's side is imported only when it is used.
"""

from typing import Any


def install() -> None:
    """Put our readers and writers in place of the Connect client's."""
    from emberglass_engine.sql.files import methods

    methods.install()


def prepare_plan(plan: Any, session: Any, executing: bool) -> None:
    """Change, in place, what a plan asks of files."""
    from emberglass_engine.sql.files import file_names, pruning

    serialized = plan.SerializeToString()
    if b"input_file_name" in serialized:
        file_names.resolve(plan, session)
    if executing:
        pruning.note_columns(plan, serialized, session)
