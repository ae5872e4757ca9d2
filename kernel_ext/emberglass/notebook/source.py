"""Compiles the code inside a magic as part of the cell that holds it.

IPython turns a magic into one line of Python, so code within it has no source and no line numbers. Cards and
errors quote the student's lines, so this puts the code back in the cell's place in `linecache`.
"""

import ast
import linecache
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

from IPython.core.displayhook import DisplayHook

T = TypeVar("T")


def call_from_cell(shell: Any, function: Callable[[], T], file: str, line: int = 1) -> T:
    """Call it as if a cell had: the engine looks to its caller for a job's line and for the RDDs' names."""
    code = compile("\n" * (line - 1) + "call()", file, "eval")
    result: T = eval(code, shell.user_global_ns, {"call": function})
    return result


class Body:
    """Made while the magic runs. `header` is a cell magic's own line; a line magic has none.

    Code that is not Python, such as SQL, is only put in its place: use `call`, and never `run`.
    """

    def __init__(self, shell: Any, code: str, header: str | None = None, is_python: bool = True) -> None:
        self._shell = shell
        python = shell.transform_cell(code) if is_python else f"{code.strip()}\n"
        leading_blanks = code[: len(code) - len(code.lstrip())].count("\n")
        above = ([f"{header}\n"] if header else []) + ["\n"] * leading_blanks
        self.file, self._magic_line = self._place(above + python.splitlines(keepends=True))
        self._python = "\n" * (self._magic_line - 1 + len(above)) + python

    def parse(self) -> ast.Module:
        tree: ast.Module = self._shell.compile.ast_parse(self._python, filename=self.file)
        return tree

    def compile(self, tree: ast.AST, mode: str) -> CodeType:
        code: CodeType = self._shell.compile(tree, self.file, mode)
        return code

    def run(self) -> Any:
        """Returns the value of a final expression, as a cell does."""
        statements, namespaces = self._shell.transform_ast(self.parse()).body, self._namespaces()
        last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
        exec(self.compile(ast.Module(statements, []), "exec"), *namespaces)
        value = eval(self.compile(ast.Expression(last.value), "eval"), *namespaces) if last else None
        return None if self.is_silenced else value

    @property
    def is_silenced(self) -> bool:
        """By a final semicolon of Python's. One that ends the SQL of an inner magic does not count."""
        return bool(DisplayHook.semicolon_at_end_of_expression(self._python))

    def call(self, function: Callable[[], T]) -> T:
        """Call it from the magic's own line."""
        return call_from_cell(self._shell, function, self.file, self._magic_line)

    def _namespaces(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._shell.user_global_ns, self._shell.user_ns

    def _place(self, lines: list[str]) -> tuple[str, int]:
        frame = sys._getframe()
        while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("emberglass.", "IPython.")):
            frame = frame.f_back
        file, number = frame.f_code.co_filename, frame.f_lineno
        cell = linecache.getlines(file)
        if file in self._shell.compile._filename_map and number <= len(cell) and lines:
            old = cell[number - 1]
            indent = old[: len(old) - len(old.lstrip())]
            # In a loop, the line has been put back already.
            is_the_magic = "get_ipython().run_" in old or old == indent + lines[0]
            if is_the_magic and (len(lines) == 1 or (number == len(cell) and not indent)):
                cell[number - 1 : number] = [indent + line for line in lines]
                return file, number
        return self._shell.compile.cache("".join(lines), self._shell.displayhook.prompt_count), 1
