"""`spark`, once it has a server."""

from typing import Any

from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.session import SparkSession

from emberglass_engine.sql.client import Client
from emberglass_engine.sql.server.process import Server
from emberglass_engine.sql.session import Session, SessionBase


class ConnectedSession(ConnectSession, SessionBase):
    """Apache's Connect session, but for what `SessionBase` defines."""

    builder = vars(SparkSession)["builder"]
    __init__ = Session.__init__

    def _connect(self) -> Any:
        return self

    def __del__(self) -> None:
        """The channel belongs to the context, and is shared with other sessions."""


for _name, _member in vars(SessionBase).items():
    if _name in vars(ConnectSession) and _name not in ("__module__", "__doc__", "__annotations__"):
        setattr(ConnectedSession, _name, _member)


def connect(session: Any, server: Server) -> None:
    client = Client(session, server)
    server_conf = RuntimeConf(client)
    server_conf._set_all(dict(session.conf.settings), silent=True)
    vars(session).update(_client=client, _session_id=client._session_id, _server_conf=server_conf)
    session.__class__ = ConnectedSession
