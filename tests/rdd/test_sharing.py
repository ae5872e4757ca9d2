"""Files and modules that tasks need."""

import importlib
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from pyspark import SparkFiles
from pyspark.errors import PySparkException


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The program's own folder."""
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for name in ("tides", "moon"):
        sys.modules.pop(name, None)


def on_every_worker(sc, function):
    return set(sc.range(8, numSlices=8).map(function).collect())


def test_an_edited_and_reloaded_module_takes_effect(sc, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    (folder / "moon.py").write_text("PULL = 1")
    (folder / "tides.py").write_text("from moon import PULL\ndef height(_): return PULL")
    tides = importlib.import_module("tides")
    assert on_every_worker(sc, tides.height) == {1}
    (folder / "moon.py").write_text("PULL = 20")
    importlib.reload(sys.modules["moon"])
    importlib.reload(tides)
    assert on_every_worker(sc, tides.height) == {20}
    (folder / "tides.py").write_text("def height(_): return 'low'")
    importlib.reload(tides)
    assert on_every_worker(sc, lambda x: tides.height(x)) == {"low"}


def test_a_module_of_the_same_name_in_another_folder(sc, folder, monkeypatch):
    for week in ("week1", "week2"):
        (folder / week).mkdir()
        (folder / week / "tides.py").write_text(f"def height(_): return {week!r}")
        monkeypatch.syspath_prepend(folder / week)
        sys.modules.pop("tides", None)
        assert on_every_worker(sc, importlib.import_module("tides").height) == {week}


def test_tasks_follow_the_drivers_working_folder(sc, folder):
    Path("note.txt").write_text("here")
    assert on_every_worker(sc, lambda _: Path("note.txt").read_text()) == {"here"}


def test_a_module_added_after_the_first_job(new_context, folder):
    sc = new_context()
    (folder / "lib").mkdir()
    (folder / "lib/tides.py").write_text("LEVEL = 3")

    def level(_):
        return importlib.import_module("tides").LEVEL

    with pytest.raises(PySparkException, match="No module named 'tides'"):
        on_every_worker(sc, level)
    sc.addPyFile("lib/tides.py")
    shutil.rmtree("lib")
    assert on_every_worker(sc, level) == {3}


def test_adding_a_file_again(new_context, folder, capsys):
    sc = new_context()
    (folder / "other").mkdir()
    for name, text in [("limit.txt", "1"), ("other/limit.txt", "2")]:
        Path(name).write_text(text)
    sc.addFile("limit.txt")
    sc.addFile("limit.txt")
    assert capsys.readouterr().err == ""
    with pytest.raises(PySparkException, match=r"Another file named limit\.txt"):
        sc.addFile("other/limit.txt")
    with pytest.raises(PySparkException, match="recursive=True"):
        sc.addFile("other")
    Path("limit.txt").write_text("30")
    sc.addFile("limit.txt")
    assert "tasks keep the old copy" in capsys.readouterr().err
    assert on_every_worker(sc, lambda _: Path(SparkFiles.get("limit.txt")).read_text()) == {"1"}


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_unpacked(new_context, folder, kind):
    sc = new_context()
    (folder / "charts").mkdir()
    (folder / "charts/north.txt").write_text("rocks")
    sc.addArchive(shutil.make_archive("charts", kind, "charts") + "#maps")
    assert on_every_worker(sc, lambda _: Path(SparkFiles.get("maps/north.txt")).read_text()) == {"rocks"}


def test_a_file_that_is_no_archive(new_context, folder):
    Path("notes.txt").write_text("plain")
    with pytest.raises(PySparkException, match=r"Cannot unpack .*notes\.txt"):
        new_context().addArchive("notes.txt")


def test_a_url_is_downloaded(new_context, folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sc = new_context()
    Path("tide table.csv").write_text("high\nlow\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        try:
            sc.addFile(f"{site}/tide%20table.csv?raw=true")
            with pytest.raises(PySparkException, match=r"Cannot download .*absent\.csv: .*404"):
                sc.addFile(f"{site}/absent.csv")
        finally:
            server.shutdown()
    assert sc.textFile("file://" + SparkFiles.get("tide table.csv")).collect() == ["high", "low"]
    assert sc.listFiles == [f"{site}/tide%20table.csv?raw=true"]
