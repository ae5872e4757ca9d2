"""DataFrames and SQL: Apache's Spark Connect client, talking to a Sail server in a child process.

`install` runs whenever `pyspark` is imported, in workers too, so it loads neither the client (which
needs pandas, pyarrow and grpc) nor the server. Both come with the first DataFrame.

To follow a query, read `session`, `client` and `execution`. The rest is in these groups:

    the API as in classic Spark    patches, connected, frames, arguments, show, statements, views, conf,
                                   conf_values, databases, context, udfs, unsupported
    the line to Sail               server/, connection, cancellation, failures/
    rows in and out                bridge, rdds, rows, part_files, arrow_source, cache, user_sources, files/
    changes to a plan              rewrites/, order/, randomness/, ranges, self_joins, outer_columns,
                                   task_context, deep_plans; by means of plans, sql_text and sql_tree
    the record of a query          recorder, metrics, plan_record, plan_names, events, query_history, calls
    looks for the notebook         inspection
"""

import sys
from types import ModuleType


def install(pyspark: ModuleType) -> None:
    """Give a freshly imported `pyspark` our SparkSession and SQLContext."""
    from emberglass_engine.sql import context, session, unsupported

    session.install()
    context.install(pyspark)
    unsupported.install()
    # Under `python -c` the client takes itself to be in its own doctests, and exits for want of SPARK_HOME.
    doctest_support = ModuleType("pyspark.testing.connectutils")
    vars(doctest_support).update(should_test_connect=True, connect_requirement_message=None)
    sys.modules[doctest_support.__name__] = doctest_support
