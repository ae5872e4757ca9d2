"""Runs programs as notebook cells, and reads the cards that they make."""

import json
import linecache
import textwrap
from itertools import count

import nbformat

from emberglass import views
from emberglass.views import scene
from emberglass_engine.history import history
from emberglass_engine.job_options import capturing

WORD_COUNT = """
    lines = sc.parallelize(["to be or not to be", "that is the question", "to see or not to see"], 3)
    words = lines.flatMap(lambda line: line.split())
    pairs = words.map(lambda word: (word, 1))
    counts = pairs.reduceByKey(lambda a, b: a + b)
    counts.collect()
"""

_numbers = count()


class Cells:
    """Calling it runs one more cell, and returns that cell's jobs."""

    def __init__(self, sc):
        self.names = {"sc": sc, "__name__": "__main__"}
        self.file = None

    def __call__(self, source, records=5):
        source = textwrap.dedent(source).strip()
        self.file = f"<cell {next(_numbers)}>"
        linecache.cache[self.file] = (len(source), None, source.splitlines(True), self.file)
        with history.recording() as jobs, capturing(records):
            exec(compile(source, self.file, "exec"), self.names)
        return jobs

    def card(self, source, records=5):
        jobs = self(source, records)
        return views.card_bundle(jobs, expanded=bool(records), cell_file=self.file, records=records or 5)


def view_of(bundle, name):
    return next(view for view in scene.opening_views(bundle[views.MIME]) if view["id"] == name)


def blocks_of(bundle, name, kind):
    return [block for block in view_of(bundle, name)["blocks"] if block["kind"] == kind]


def rows_of(bundle):
    return blocks_of(bundle, "partitions", "grid")[0]["rows"]


def words_in(bundle, name):
    """Every label of a view's drawings."""
    marks = [mark for drawing in blocks_of(bundle, name, "drawing") for mark in drawing["marks"]]
    return [shape["text"] for mark in marks for shape in mark["shapes"] if "text" in shape]


def tips_in(bundle, name):
    drawings = blocks_of(bundle, name, "drawing")
    return [mark["tip"] for drawing in drawings for mark in drawing["marks"] if "tip" in mark]


def notebook_of(*bundles, source=""):
    outputs = [nbformat.v4.new_output("display_data", json.loads(json.dumps(each))) for each in bundles]
    return nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source, outputs=[each]) for each in outputs]
    )


def saved_size(bundle):
    return len(nbformat.writes(notebook_of(bundle)).encode())
