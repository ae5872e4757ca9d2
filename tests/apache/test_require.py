import sys

import pytest

from emberglass_engine import apache, attach


def fake_install(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o755)


@pytest.mark.parametrize(
    ("files", "java_home", "message"),
    [
        (["java", "pyspark/__init__.py", "pyspark/core/__init__.py"], None, None),
        (["jdk/bin/java", "pyspark/__init__.py", "pyspark/context.py"], "jdk", None),
        (["java"], None, f'needs PySpark: run `pip --python "{sys.executable}" install pyspark`.'),
        (["java", "pyspark/__init__.py"], None, "needs PySpark"),  # pyspark-client
        (["pyspark/__init__.py", "pyspark/context.py"], None, "needs Java: install Java 17"),
        (["java", "pyspark/__init__.py", "pyspark/context.py"], "gone", "point JAVA_HOME at Java 17"),
        ([], None, "needs PySpark and Java"),
    ],
)
def test_what_is_missing_is_named_in_one_line(files, java_home, message, tmp_path, monkeypatch):
    fake_install(tmp_path, *files)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / java_home) if java_home else "")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    if message is None:
        return apache.require()
    with pytest.raises(attach.EngineChoiceError) as refusal:
        apache.require()
    (line,) = str(refusal.value).splitlines()
    assert message in line
