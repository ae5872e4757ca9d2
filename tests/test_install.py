"""Installing from git and from a wheel, outside the checkout, with neither Java nor Node."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parent.parent
UV = find_uv_bin()
WORD_COUNT = """
import pathlib, sys
import emberglass
from emberglass.course import install_course
from pyspark import SparkContext
words = SparkContext("local[2]").parallelize(["a b", "a"]).flatMap(str.split)
print(sorted(words.map(lambda w: (w, 1)).reduceByKey(lambda a, b: a + b).collect()))
print(install_course(pathlib.Path("course")).is_file(), emberglass.__file__.startswith(sys.prefix))
"""

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not (ROOT / ".git").exists(), reason="needs a POSIX clone"
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def new_environment(folder):
    """The dependencies are borrowed from this one, which spares installing JupyterLab again."""
    run(UV, "venv", "--python", sys.executable, folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def assert_works(environment):
    (environment / "count.py").write_text(WORD_COUNT)
    tools = environment / "bin"
    printed = run(tools / "emberglass", "run", "count.py", cwd=environment, env={"PATH": str(tools)})
    assert printed.splitlines() == ["[('a', 2), ('b', 1)]", "True True"]
    assert list(environment.glob("share/jupyter/labextensions/emberglass/static/remoteEntry*.js"))
    assert list(environment.glob("lib/*/site-packages/emberglass_engine/_client/LICENSE"))


def fingerprint(folder):
    return {path: hashlib.md5(path.read_bytes()).digest() for path in folder.rglob("*.py")}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_from_git(tmp_path):
    new_environment(tmp_path)
    run(UV, "pip", "install", "--python", tmp_path, "--no-deps", f"git+{ROOT.as_uri()}")
    assert_works(tmp_path)


def test_from_a_wheel(tmp_path, wheel):
    new_environment(tmp_path)
    run(UV, "pip", "install", "--python", tmp_path, "--no-deps", wheel)
    assert_works(tmp_path)


def test_we_depend_on_nothing_that_owns_the_pyspark_folder():
    always = [each for each in importlib.metadata.requires("emberglass") if "extra ==" not in each]
    assert always
    assert not [each for each in always if each.startswith("pyspark")]


@pytest.mark.spark
def test_a_pyspark_that_was_there_survives_installing_and_uninstalling_us(tmp_path, wheel):
    packages = new_environment(tmp_path)
    real = importlib.metadata.distribution("pyspark").locate_file("pyspark")
    shutil.copytree(real, packages / "pyspark", ignore=shutil.ignore_patterns("jars", "__pycache__"))
    before = fingerprint(packages / "pyspark")
    ask = (tmp_path / "bin" / "python", "-c", "import pyspark.core.rdd as rdd; print(rdd.__file__)")
    for change in (("install", "--no-deps", wheel), ("uninstall", "emberglass")):
        run(UV, "pip", *change, "--python", tmp_path)
        assert fingerprint(packages / "pyspark") == before
        assert run(*ask, cwd=tmp_path).strip() == str(packages / "pyspark" / "core" / "rdd.py")
