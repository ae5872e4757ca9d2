"""Programs give what they gave on real Spark: value, printed text, jobs, stages and tasks."""

from pathlib import Path

import pytest

from support.programs import Programs, differs

FILES = {
    path.stem.removesuffix("_cases"): Programs(path) for path in Path(__file__).parent.glob("*_cases.py")
}


@pytest.mark.parametrize(("file", "name"), [(file, name) for file in sorted(FILES) for name in FILES[file]])
def test_as_on_spark(file, name):
    FILES[file].check(name)


def test_an_error_must_be_one_that_the_same_except_catches():
    assert not differs({"error": "PySparkValueError"}, {"error": "ValueError"})
    assert differs({"error": "PySparkValueError"}, {"error": "Py4JJavaError"})
    assert differs({"error": "PySparkValueError"}, {"value": "1"})
