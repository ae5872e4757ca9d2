"""Turns a lesson's one source, in Markdown, into the student's notebook and the solved one.

A ```python fence is a code cell, and any further words on its first line are the cell's tags. A ~~~ fence
is only shown. In a code cell, the student gets `return ...` for the lines from `# BEGIN SOLUTION` to
`# END SOLUTION`, and `...` for text between « and ».
"""

import re
from collections.abc import Iterator

from nbformat import NotebookNode, v4

from emberglass.course.lessons import Lesson

FORMAT = 1

_CODE_CELL = re.compile(r"^```python(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
_SECTION = re.compile(r"^(?=#{2,3} )", re.MULTILINE)
_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n((?:.*\n)*?) *# END SOLUTION\n", re.MULTILINE)
_GUESS = re.compile("«(.*?)»")


def make_notebook(lesson: Lesson, solved: bool) -> NotebookNode:
    """With no outputs."""
    cells = list(_cells(lesson.source.read_text(encoding="utf-8"), solved))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {
        "emberglass": {"format": FORMAT, "lesson": lesson.name},
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
    }
    notebook: NotebookNode = v4.new_notebook(cells=cells, metadata=metadata)
    return notebook


def _cells(text: str, solved: bool) -> Iterator[NotebookNode]:
    parts = _CODE_CELL.split(text)
    while parts:
        yield from (v4.new_markdown_cell(each.strip()) for each in _SECTION.split(parts[0]) if each.strip())
        if len(parts) > 1:
            tags, code = parts[1].split(), parts[2]
            code = _SOLUTION.sub(r"\2" if solved else r"\1return ...\n", code)
            code = _GUESS.sub(r"\1" if solved else "...", code)
            yield v4.new_code_cell(code.rstrip(), metadata={"tags": tags} if tags else {})
        parts = parts[3:]
