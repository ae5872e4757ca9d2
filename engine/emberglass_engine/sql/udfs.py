"""A UDF's function is pickled when it is first used, as in classic Spark.

The Connect client would pickle it anew for each request, and so see later values of its variables: UDFs
made in a loop would all get the loop's last value.
"""

from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.expressions import PythonUDF
from pyspark.sql.connect.types import UnparsedDataType, pyspark_types_to_proto_types
from pyspark.sql.connect.udf import UserDefinedFunction
from pyspark.sql.types import _parse_datatype_string

from emberglass_engine.api.calls import new_call
from emberglass_engine.api.pickling import pickle_functions
from emberglass_engine.errors import user_facing

_build = UserDefinedFunction._build_common_inline_user_defined_function


def _to_plan(self: Any, session: Any) -> proto.PythonUDF:
    if "_message" not in vars(self):
        kind = self._output_type
        if isinstance(kind, UnparsedDataType):
            kind = _parse_datatype_string(kind.data_type_string)
        # Its broadcast variables live for as long as this pickle does.
        self._command = pickle_functions((self._func, kind), [(new_call("udf"), self._func)])
        if session is not None:  # it is being registered, and so has no DataFrame to hold it
            session.broadcasts.extend(self._command.broadcasts)
        self._message = proto.PythonUDF(
            output_type=pyspark_types_to_proto_types(kind),
            eval_type=self._eval_type,
            command=self._command,
            python_ver=self._python_ver,
        )
    message: proto.PythonUDF = self._message
    return message


@user_facing
def _build_with_first_pickle(self: Any, *args: Any, **kwargs: Any) -> Any:
    call: Any = _build(self, *args, **kwargs)
    if "_first_use" not in vars(self):
        call._function.to_plan(None)
        self._first_use = call._function
    call._function = self._first_use
    return call


def install() -> None:
    PythonUDF.to_plan = _to_plan  # type: ignore[method-assign]
    UserDefinedFunction._build_common_inline_user_defined_function = _build_with_first_pickle  # type: ignore[method-assign]
