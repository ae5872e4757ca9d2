"""The failure of Python code that Sail ran."""

import linecache
import os
import re

from pyspark import errors

import emberglass_engine
from emberglass_engine.callsite import site_at
from emberglass_engine.errors import clip, where

_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)\n(?:    .*\n)*', re.MULTILINE)


def from_python(text: str) -> errors.PySparkException:
    """Keep the user's own frames, with their lines from here: the server cannot see a notebook's cells."""
    last = text.rpartition("Traceback (most recent call last):\n")[2]
    frames = list(_FRAME.finditer(last))
    cause = last[frames[-1].end() if frames else 0 :].strip()
    cause = re.sub(r"\Apyspark\.[a-z_.]+", "", cause)
    ours = os.path.dirname(emberglass_engine.__file__)
    theirs = [frame for frame in frames if frame[1] != "spark.py" and not frame[1].startswith(ours)]
    theirs = [frame for frame in theirs if not frame[1].endswith((".pxi", ".pyx"))]
    theirs = [frame for frame in theirs if "site-packages" not in frame[1]] or theirs[-1:]
    lines = ["A function of yours failed while the query ran." if theirs else "The query failed."]
    for frame in theirs[-4:]:
        linecache.checkcache(frame[1])
        site = site_at(frame[1], int(frame[2]))
        lines.append(f"  {where(site)}, in {frame[3]}" + (f":  {clip(site.code)}" if site.code else ""))
    lines.append(clip(cause, 1000))
    if theirs and "NoneType" in cause:
        lines.append("A NULL reaches a UDF as None: check for it first.")
    return errors.PythonException("\n".join(lines))
