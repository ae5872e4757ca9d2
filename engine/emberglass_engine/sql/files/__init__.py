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
    from emberglass_engine.sql import plans
    from emberglass_engine.sql.files import file_names, parquet_plans, pruning, table_names

    if plan.HasField("root"):
        table_names.in_plan(session, plan.root)
    serialized = plan.SerializeToString()
    if plan.HasField("root") and b"input_file_name" in serialized.lower():
        file_names.resolve(plan.root, session)
    elif plan.command.HasField("create_dataframe_view") and b"input_file_name" in serialized.lower():
        file_names.resolve(plan.command.create_dataframe_view.input, session)
    if (
        executing
        and parquet_plans.TWIN.encode() in serialized
        and (root := plans.relation_of(plan)) is not None
    ):
        parquet_plans.choose_scans(root)
    if executing:
        pruning.note_columns(plan, serialized, session)
    if executing and plan.HasField("root"):
        pruning.skip_unused_columns(plan, session)
