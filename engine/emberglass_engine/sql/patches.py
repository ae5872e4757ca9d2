"""Everything that is changed in Apache's Connect client, once, when it is first needed."""

from pyspark.sql.connect.session import SparkSession as ConnectSession

from emberglass_engine.sql import files, rewrites
from emberglass_engine.sql.session import SessionBase


def install() -> None:
    for name, member in {
        "getActiveSession": lambda: SessionBase.getActiveSession(),
        "_get_default_session": lambda: SessionBase.getActiveSession(),
        "active": lambda: SessionBase.active(),
    }.items():
        setattr(ConnectSession, name, staticmethod(member))
    rewrites.install()
    files.install()
