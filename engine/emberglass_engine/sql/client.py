"""The client that DataFrames use. Every plan passes through here on its way to the server."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.plan import CommonInlineUserDefinedDataSource, PythonDataSource
from pyspark.sql.connect.utils import get_python_ver
from pyspark.sql.types import StructType

from emberglass_engine.sql import failures, files, plans, ranges, rewrites, self_joins
from emberglass_engine.sql.arrow_source import FORMAT, ArrowSource
from emberglass_engine.sql.conf_values import TIME_ZONE, zone_in_environment
from emberglass_engine.sql.connection import MendingConnection
from emberglass_engine.sql.databases import DEFAULT_DATABASE
from emberglass_engine.sql.execution import Execution
from emberglass_engine.sql.recorder import Recorder
from emberglass_engine.sql.server.process import Server
from emberglass_engine.sql.sql_text import SqlText
from emberglass_engine.sql.zones import ZONE

OUR_FORMATS = "emberglass_"  # how their names begin
LARGE_TABLE_BYTES = 1 << 16
REMEMBERED_ANSWERS = 256
REMEMBERED_PLAN_BYTES = 1 << 18

# Left on, these deal a partition's rows out to others, and their order is gone.
_ENGINE_SETTINGS = (
    "datafusion.optimizer.enable_round_robin_repartition=false",
    "datafusion.optimizer.repartition_file_scans=false",
)
_DEFAULTS = {
    "spark.sql.execution.pandas.convertToArrowArraySafely": "true",
    "spark.sql.session.localRelationCacheThreshold": str(LARGE_TABLE_BYTES),
}
_REGISTRATIONS = {"register_function": "function_name", "register_table_function": "function_name"}
_REGISTRATIONS["register_data_source"] = "name"
# An INSERT may open with WITH or FROM.
_CHANGES_A_TABLE = re.compile(
    r"(insert|with|from|load|truncate|alter|drop|refresh|(create or )?replace table) "
)


class Client(MendingConnection):
    def __init__(self, session: Any, server: Server) -> None:
        super().__init__(server)
        self.session = session
        self.recorder = Recorder(self)
        self.has_functions = False  # Python code that a plan may call by name alone
        self.broadcasts: list[Any] = []  # of the registered functions
        self._answers: dict[object, Any] = {}
        self._registered: dict[tuple[str, str], Any] = {}
        self._made_tables = False

    def restore(self) -> None:
        self._answers.clear()
        self.recorder.lose_count()
        self.defaults = _DEFAULTS | {TIME_ZONE: zone_in_environment() or RuntimeConf(self).get(TIME_ZONE)}
        RuntimeConf(self)._set_all(dict(self.defaults | self.session.conf.settings), silent=True)
        for setting in _ENGINE_SETTINGS:
            self.run_sql(f"SET {setting}")
        source = CommonInlineUserDefinedDataSource(FORMAT, PythonDataSource(ArrowSource, get_python_ver()))
        self.run(proto.Plan(command=proto.Command(register_data_source=source.to_data_source_proto(self))))
        for plan in list(self._registered.values()):
            with suppress(PySparkException):  # a view of a table that is gone
                self.run(plan)
        self._made_tables = False
        if databases := vars(self.session).get("_databases"):
            databases.current = DEFAULT_DATABASE

    def losses(self) -> str:
        kept = "DataFrames, caches, temporary views and UDFs are kept"
        if self._made_tables:
            return f"{kept}. Tables and databases made with saveAsTable or CREATE are lost: make them again."
        return f"{kept}, so nothing is lost."

    def forget_view(self, name: str, is_global: bool) -> None:
        self._registered.pop(_view_key(name, is_global), None)

    def register_data_source(self, dataSource: Any) -> None:
        if not dataSource.name().startswith(OUR_FORMATS):
            from emberglass_engine.sql.user_sources import adapted

            dataSource, self.has_functions = adapted(dataSource), True
            self.server.follow_driver()
        super().register_data_source(dataSource)

    def rewritten(self, plan: Any, executing: bool) -> Any:
        """The plan itself, changed in place."""
        if (relation := plans.relation_of(plan)) is not None:
            self_joins.tell_sides_apart(relation)
            self.session._databases.qualify(relation)
        files.prepare_plan(plan, self.session, executing)
        if relation is not None:  # after the names of tables, since a view hides a table
            self.session._views.respell(relation)
            self._tell_sources_the_zone(relation)
        return rewrites.rewrite_plan(plan, self.session)

    def _tell_sources_the_zone(self, root: plans.Relation) -> None:
        for source in (relation.read.data_source for relation in plans.relations_in(root)):
            if source.format == FORMAT or ("register_data_source", source.format) in self._registered:
                source.options[ZONE] = self.session.conf.get(TIME_ZONE)

    def schema_of(self, relation: plans.Relation) -> StructType:
        """Of a relation that is already rewritten."""
        schema: StructType = self._remembered("schema", plan=proto.Plan(root=relation)).schema
        return schema

    def can_plan(self, relation: plans.Relation) -> bool:
        """A stricter test than having a schema."""
        with suppress(PySparkException):
            answer = self._remembered("explain", plan=proto.Plan(root=relation), explain_mode="simple")
            return "plan error: " not in answer.explain_string[:100]
        return False

    def key_of_partition(self, index: plans.Expression, count: int) -> plans.Expression:
        return ranges.key_of_partition(index, count, self)

    def _remembered(self, method: str, **arguments: Any) -> Any:
        argument = next(iter(arguments.values()))
        key = (method, argument if isinstance(argument, str) else argument.SerializeToString())
        if (answer := self._answers.get(key)) is None:
            answer = self.ask(method, **arguments)
            if len(self._answers) >= REMEMBERED_ANSWERS:
                self._answers.clear()
            if len(key[1]) <= REMEMBERED_PLAN_BYTES:
                self._answers[key] = answer
        return answer

    def _analyze(self, method: str, **arguments: Any) -> Any:
        try:
            for name in arguments.keys() & {"plan", "other"}:
                arguments[name] = self.rewritten(arguments[name], False)
            return (self._remembered if method in ("schema", "ddl_parse") else self.ask)(method, **arguments)
        except PySparkException as error:
            raise failures.explained(error, self, arguments.get("plan")) from None

    def config(self, operation: Any) -> Any:
        if operation.WhichOneof("op_type") in ("set", "unset"):
            self.recorder.settle()
            self._answers.clear()
            return super().config(operation)
        key = operation.SerializeToString()
        if (answer := self._answers.get(key)) is None:
            answer = self._answers[key] = super().config(operation)
        return answer

    def _execute(self, req: Any) -> None:
        for _ in self._execute_and_fetch_as_iterator(req, {}):
            pass

    def _execute_and_fetch_as_iterator(
        self, req: Any, observations: Any, progress: Any = None
    ) -> Iterator[Any]:
        execution = Execution(self, req)
        if execution.is_query:
            yield from execution.responses(observations, progress)
            return
        self.recorder.settle()
        try:
            yield from execution.responses(observations, progress)
        finally:
            self._answers.clear()
        self._note_command(req.plan)

    def _note_command(self, plan: Any) -> None:
        kind = plan.command.WhichOneof("command_type")
        if kind in _REGISTRATIONS:
            self._registered[kind, getattr(getattr(plan.command, kind), _REGISTRATIONS[kind])] = plan
            self.has_functions |= kind != "register_data_source"
        elif kind == "create_dataframe_view":
            view = plan.command.create_dataframe_view
            self.forget_view(view.name, view.is_global)
            self._registered[_view_key(view.name, view.is_global)] = plan
        elif kind == "sql_command":
            statement = " ".join(SqlText(plan.command.sql_command.input.sql.query).words)
            self._made_tables |= statement.startswith("create ")
            if _CHANGES_A_TABLE.match(statement):
                self.session._cache.forget_tables()
        elif kind in ("write_operation", "write_operation_v2"):
            to_table = kind == "write_operation_v2" or plan.command.write_operation.HasField("table")
            self._made_tables |= to_table
            self.session._cache.forget_tables()


def _view_key(name: str, is_global: bool) -> tuple[str, str]:
    return "global view" if is_global else "view", name.lower()
