import pytest

from support.frames import Recorded

TOPICS = ("session", "view", "order", "bridge")
CASES = {topic: Recorded(__file__, f"{topic}_cases.py") for topic in TOPICS}


@pytest.mark.parametrize(("topic", "name"), [(topic, name) for topic in CASES for name in CASES[topic]])
def test_answers_as_spark_did(spark, topic, name):
    CASES[topic].check(spark, name)
