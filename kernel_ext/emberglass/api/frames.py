"""DataFrames in a notebook: a table of their first rows, and SQL text with several statements."""

from typing import Any

from emberglass import views
from emberglass.api.cards import Card
from emberglass.notebook.cells import cells
from emberglass.views.query.table import table_scene

DISPLAYED_ROWS = 1000


class FrameTable(Card):
    """What display(df) and %%sql show. `frame` is the whole DataFrame."""

    def __init__(self, frame: Any, bundle: views.Bundle) -> None:
        super().__init__({**bundle, "text/plain": views.as_text(bundle)})
        self.frame = frame


def table(frame: Any, rows: int = DISPLAYED_ROWS, action: str = "display") -> FrameTable:
    """Run the query for its first rows. One more is fetched, to know whether there are others."""
    with cells.naming_queries(action):
        fetched = frame.take(rows + 1)
    return FrameTable(
        frame, views.scene_bundle(table_scene(frame.dtypes, fetched[:rows], len(fetched) > rows))
    )


def split_statements(text: str) -> list[str]:
    """Cut at the semicolons that are outside strings and comments."""
    import sqlglot

    try:
        tokens = sqlglot.Dialect.get_or_raise("spark").tokenizer().tokenize(text)
    except sqlglot.TokenError:
        return [text]  # such as an open quote, which Spark reports better
    statements, start, filled = [], 0, False
    for token in tokens:
        if token.token_type == sqlglot.TokenType.SEMICOLON:
            statements += [text[start : token.start].strip()] * filled
            start = token.end + 1
        filled = token.token_type != sqlglot.TokenType.SEMICOLON
    return statements + [text[start:].strip()] * filled
