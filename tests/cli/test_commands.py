import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from emberglass.cli import main
from emberglass.course import install_course


@pytest.fixture
def emberglass(tmp_path):
    def run(*words, typed="", **variables):
        command = [sys.executable, "-m", "emberglass", *words]
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=tmp_path, input=typed, capture_output=True, text=True, env=environment
        )

    return run


def test_a_script_keeps_its_arguments_streams_and_exit_status(emberglass, tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/beside.py").write_text("def double(n): return 2 * n")
    (tmp_path / "extra.py").write_text("ONE = 1")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("zipped.py", "TEN = 10")
    (tmp_path / "job/main.py").write_text(
        "import sys, beside\n"
        "from pyspark import SparkContext\n"
        "def add(n):\n    import extra, zipped\n    return n + extra.ONE + zipped.TEN\n"
        "sc = SparkContext()\n"
        "print(__name__, sys.argv, sc.master, sc.getConf().get('spark.x'))\n"
        "print(sc.parallelize([int(input())]).map(beside.double).map(add).collect())\n"
        "print([name for name in ('IPython', 'pandas', 'emberglass.views') if name in sys.modules])\n"
        "sys.exit(7)\n"
    )
    options = ["--master", "local[1]", "--conf", "spark.x=a=b", "--py-files", "extra.py,more.zip"]
    done = emberglass("run", *options, "job/main.py", "--master", "-m", "--", "-h", typed="4\n")
    assert done.stdout.splitlines() == [
        "__main__ ['job/main.py', '--master', '-m', '--', '-h'] local[1] a=b",
        "[19]",
        "[]",
    ]
    assert (done.returncode, done.stderr) == (7, "")


def test_a_failure_shows_only_the_scripts_frames(emberglass, tmp_path):
    script = (
        "from pyspark import SparkContext\nSparkContext('local[1]').range(2).map(lambda n: 1 / n).collect()\n"
    )
    (tmp_path / "fails.py").write_text(script)
    done = emberglass("run", "fails.py")
    files = [line for line in done.stderr.splitlines() if line.startswith("  File ")]
    assert files == [f'  File "{tmp_path / "fails.py"}", line 2, in <module>']
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr


def test_pytest_runs_as_a_module(emberglass, tmp_path):
    (tmp_path / "test_job.py").write_text(
        "from pyspark import SparkContext\n"
        "def test_sum():\n    assert SparkContext().range(4).map(lambda n: n).sum() == 6\n"
    )
    done = emberglass(
        "run",
        "--master=local[1]",
        "-m",
        "pytest",
        "-q",
        "--",
        "test_job.py",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    assert "1 passed" in done.stdout and done.returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_script_reads_as_python_reads_it(emberglass, tmp_path, encoding):
    header = "# coding: latin-1\r\n" if encoding == "latin-1" else ""
    (tmp_path / "my café.py").write_bytes(f"{header}print(ascii('é'))\r\n".encode(encoding))
    assert emberglass("run", "my café.py").stdout == "'\\xe9'\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run"], "name a script or a module"),
        (["run", "absent.py"], "cannot read absent.py"),
        (["run", "lesson.ipynb"], "is a notebook"),
        (["run", "-m", "absent"], "no module named absent"),
        (["run", "--py-files", "absent.zip", "x.py"], "absent.zip, which does not exist"),
        (["run", "--engine", "embedded", "--master", "yarn", "x.py"], "this machine only"),
        (["run", "--engine", "embedded", "--master", "mesos://127.0.0.1", "x.py"], "this machine only"),
        (["lab", "lesson.ipynb"], "is a file"),
        (["lab", "one", "two"], "unexpected 'two'"),
        (["lab", "--ip", "127.0.0.1"], "unexpected '--ip'"),
        (["lab", "--engin", "spark"], "unexpected '--engin'"),
    ],
)
def test_a_mistake_gives_one_line(emberglass, tmp_path, words, cause):
    (tmp_path / "lesson.ipynb").touch()
    done = emberglass(*words)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["lesson.ipynb"]


@pytest.mark.parametrize("command", [["run", "--master", "yarn", "x.py"], ["lab", "--engine", "spark"]])
def test_real_spark_without_java_gives_the_remedy(emberglass, tmp_path, command):
    done = emberglass(*command, PATH=str(tmp_path), JAVA_HOME="")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "install Java 17" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.spark
def test_the_spark_engine_gets_the_options(emberglass, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/extra.py").write_text("def triple(n): return 3 * n")
    (tmp_path / "real.py").write_text(
        "import emberglass, extra, pyspark\nsc = pyspark.SparkContext()\n"
        "total = sc.range(3).map(extra.triple).sum()\n"
        "print(sc._jsc is not None, sc.master, total, emberglass.last_job().engine)"
    )
    options = [
        "--engine=spark",
        "--master=local[1]",
        "--conf=spark.ui.enabled=false",
        "--py-files=lib/extra.py",
    ]
    done = emberglass("run", *options, "real.py", SPARK_LOCAL_IP="127.0.0.1")
    assert done.stdout == "True local[1] 9 spark\n", done.stderr


def test_lab_inside_a_course_opens_it_and_its_cells_can_run_our_commands(tmp_path, monkeypatch):
    install_course(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ | {"PATH": str(tmp_path)})
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", (launched := []).extend)
    assert main(["lab", "--allow-root", "--debug"]) == 0
    assert f"--ServerApp.root_dir={tmp_path}" in launched
    assert shutil.which("emberglass")


def test_help_lists_every_command(capsys):
    assert main([]) == 0
    assert {"lab", "run", "doctor"} <= set(capsys.readouterr().out.split())


def test_doctor_passes_what_works_and_names_what_does_not(emberglass, tmp_path):
    (tmp_path / "pyspark.py").touch()
    settings = tmp_path / "jupyter/labconfig/page_config.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"disabledExtensions": {"emberglass": true}}')
    done = emberglass("doctor", JUPYTER_CONFIG_DIR=str(tmp_path / "jupyter"))
    verdicts = dict(reversed(line.partition(":")[0].split(maxsplit=1)) for line in done.stdout.splitlines())
    assert [verdicts[name] for name in ("RDD engine", "DataFrames", "Notebook kernel")] == ["ok"] * 3
    assert "import pyspark.py from here" in done.stdout and "labextension enable emberglass" in done.stdout
    assert done.returncode == 1
