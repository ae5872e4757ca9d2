"""Values, types and column names, against real Spark's recorded answers."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from support import frames
from support.frames import Recorded

mended = Recorded(__file__, "mended_cases.py")
everyday = Recorded(__file__, "everyday_cases.py")
zoned = Recorded(__file__, "zone_cases.py")
random = Recorded(__file__, "random_cases.py")

# How each everyday case that is not as on Spark differs. docs/dataframe-differences.md tells users.
_known = Path(__file__).with_name("known_differences.txt").read_text("utf-8").splitlines()
KNOWN = {name: kind for kind, name in (line.split(maxsplit=1) for line in _known)}


@cache
def own_session(spark, cases):
    """Each set of cases keeps its tables from one case to the next."""
    return spark.newSession()


@pytest.mark.parametrize("name", mended)
def test_mended(spark, name):
    mended.check(own_session(spark, mended), name)


@pytest.mark.parametrize("name", zoned)
def test_in_another_zone(spark, name):
    assert "value" in zoned.spark_answer(name)
    zoned.check(own_session(spark, zoned), name)


def difference(ours, theirs):
    if "error" in ours or "error" in theirs:
        return None if "error" in ours and "error" in theirs else "raises" if "error" in ours else "accepts"
    if ours == theirs:
        return None
    is_table = isinstance(ours["value"], dict)
    return "schema" if is_table and ours["value"].get("rows") == theirs["value"].get("rows") else "value"


@pytest.mark.parametrize("name", everyday)
def test_everyday(spark, name):
    ours = frames.run(own_session(spark, everyday), everyday.code[name])
    theirs = everyday.spark_answer(name)
    assert difference(ours, theirs) == KNOWN.get(name), f"{name}\n ours: {ours}\nSpark: {theirs}"


@pytest.mark.parametrize("name", random)
def test_random(spark, name):
    random.check(own_session(spark, random), name)


@pytest.mark.slow
@pytest.mark.spark
@pytest.mark.timeout(1800)
def test_many_more_random_queries(spark, tmp_path):
    session = spark.newSession()

    def compare(seeds, master):
        path = tmp_path / f"{len(seeds)}_cases.py"
        path.write_text(f"from support.random_queries import *\nCASES = random_cases({seeds})\n")
        subprocess.run(
            [sys.executable, frames.__file__, path], check=True, env=os.environ | {"JUDGE_MASTER": master}
        )
        cases = Recorded(path)
        kinds = {
            name: difference(frames.run(session, cases.code[name]), cases.spark_answer(name))
            for name in cases
        }
        return {name: kind for name, kind in kinds.items() if kind}

    # Spark's percentile_approx of NaNs depends on its own partitions. Ours must be one of its answers.
    doubtful = sorted({int(name.split()[0]) for name in compare(range(900), "local[2]")})
    assert compare(doubtful, "local[1]") == {}
