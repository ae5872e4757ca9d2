import pytest

from emberglass_engine.host import host
from support.frames import Recorded

FILES = {name: Recorded(__file__, f"{name}_cases.py") for name in ("csv", "json", "write", "zone")}


@pytest.mark.parametrize(("file", "name"), [(file, name) for file, cases in FILES.items() for name in cases])
def test_as_on_spark(spark, file, name, tmp_path, monkeypatch):
    monkeypatch.setitem(spark.conf.settings, "spark.sql.warehouse.dir", str(tmp_path))
    monkeypatch.setattr(host, "interactive", False)
    FILES[file].check(spark, name)
