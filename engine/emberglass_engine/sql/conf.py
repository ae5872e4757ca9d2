"""`spark.conf`. Settings are kept here, so they need no server, and they outlive a server's crash."""

from typing import TYPE_CHECKING, Any

from pyspark._globals import _NoValue
from pyspark.errors import IllegalArgumentException, PySparkTypeError, SparkNoSuchElementException
from pyspark.sql.conf import RuntimeConfig
from pyspark.sql.utils import to_str

from emberglass_engine.errors import user_facing
from emberglass_engine.host import host
from emberglass_engine.sql.conf_values import TIME_ZONE, checked

if TYPE_CHECKING:
    from emberglass_engine.sql.session import Session

SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions"


class SessionConf(RuntimeConfig):
    def __init__(self, session: "Session", settings: dict[str, str]) -> None:
        self._session = session
        self.settings: dict[str, str] = {}
        self._explained_shuffle_partitions = False
        for key, value in settings.items():
            self.set(key, value)

    @user_facing
    def set(self, key: str, value: str | int | bool) -> None:
        _require_text(key, "key")
        text = checked(key, str(to_str(value)))
        if server := self._server_conf():
            server.set(key, text)
        self.settings[key] = text
        self._changed(key)
        if key == SHUFFLE_PARTITIONS and not self._explained_shuffle_partitions:
            self._explained_shuffle_partitions = True
            host.notice(
                f"{SHUFFLE_PARTITIONS} has no effect here: a DataFrame's shuffle makes one partition per "
                "core. Use df.repartition(n) to choose a number."
            )

    @user_facing
    def get(self, key: str, default: Any = _NoValue) -> Any:
        _require_text(key, "key")
        if key in self.settings:
            return self.settings[key]
        if default is not _NoValue and not key.startswith("spark.sql."):
            return default
        try:
            return self._session._connect()._server_conf.get(key, default)
        except IllegalArgumentException:
            raise SparkNoSuchElementException(f"[SQL_CONF_NOT_FOUND] There is no setting {key!r}.") from None

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._session._connect()._server_conf.getAll) | self.settings

    def unset(self, key: str) -> None:
        if server := self._server_conf():
            server.unset(key)
            # Sail would be left with no time zone, and with its own defaults in place of Spark's.
            if default := self._session._connect().client.defaults.get(key):
                server.set(key, default)
        self.settings.pop(key, None)
        self._changed(key)

    def _changed(self, key: str) -> None:
        if key == TIME_ZONE and self._server_conf():
            from emberglass_engine.sql.files.tables import follow_zone

            follow_zone(self._session)

    def isModifiable(self, key: str) -> bool:
        return bool(self._session._connect()._server_conf.isModifiable(key))

    def _server_conf(self) -> Any:
        return vars(self._session).get("_server_conf")


def _require_text(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise PySparkTypeError(
            errorClass="NOT_EXPECTED_TYPE",
            messageParameters={"arg_name": name, "expected_type": "str", "arg_type": type(value).__name__},
        )
