"""Settings, through `spark.conf` and through SQL."""

import pytest


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spark.sql.session.timeZone", "Asia/Tokyo"),
        ("spark.sql.ansi.enabled", "false"),
        ("spark.sql.execution.pandas.convertToArrowArraySafely", "false"),
    ],
)
def test_set_and_reset(spark, key, value):
    default = spark.conf.get(key)
    try:
        assert spark.sql(f"SET {key} = {value};").collect() == [(key, value)]
        assert spark.conf.get(key) == value
    finally:
        spark.sql(f"RESET {key}")
    assert spark.sql(f"set {key}").first().asDict() == {"key": key, "value": default}


def test_set_time_zone(spark):
    try:
        spark.sql("SET TIME ZONE 'Asia/Tokyo'")
        assert spark.sql("select hour(timestamp_seconds(0))").first()[0] == 9
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
