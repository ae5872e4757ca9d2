"""A small table that a notebook shows as HTML, and a terminal as text."""

from collections.abc import Sequence
from html import escape

from emberglass.views.wording import aligned


class Table:
    """A sentence, and the rows that it introduces."""

    def __init__(
        self, sentence: str, heads: Sequence[str] = (), rows: Sequence[Sequence[object]] = ()
    ) -> None:
        self._sentence = sentence
        texts = [["unknown" if value is None else str(value) for value in row] for row in rows]
        self._rows = [list(heads), *texts] if texts else []

    def __repr__(self) -> str:
        return "\n".join([self._sentence, *aligned(self._rows)])

    def _repr_html_(self) -> str:
        def row(values: list[str], tag: str) -> str:
            parts = (f'<{tag} style="text-align: left">{escape(value)}</{tag}>' for value in values)
            return f"<tr>{''.join(parts)}</tr>"

        html = f"<p>{escape(self._sentence)}</p>"
        if self._rows:
            body = "".join(row(values, "td") for values in self._rows[1:])
            html += f'<table style="margin-left: 0"><thead>{row(self._rows[0], "th")}</thead>{body}</table>'
        # Keeps a dollar sign in the student's code from being typeset as mathematics.
        return f'<div class="mathjax_ignore tex2jax_ignore">{html}</div>'
