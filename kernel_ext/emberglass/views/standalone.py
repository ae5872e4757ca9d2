"""One HTML file that holds a card and its renderer, and needs no network or kernel."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from os import PathLike
from pathlib import Path

from markupsafe import Markup

from emberglass.tracebacks import UsageMistake

from .scene import Scene
from .static import static_html

PAGE = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>{title} - Emberglass</title>
<style>{style}</style>
</head>
<body class="eg-page">
<main id="card"></main>
<noscript>{fallback}</noscript>
<script id="scene" type="application/json">{scene}</script>
<script>{script}</script>
</body>
</html>
""")


def write_page(card: Scene, path: str | PathLike[str]) -> Path:
    target = Path(path).expanduser()
    # Someone who takes this for a way to save data, or the notebook, must not lose that file.
    if target.suffix.lower() not in (".html", ".htm"):
        raise UsageMistake(f"A card is saved as a web page, so give a name that ends in .html, not {path}.")
    target.write_text(standalone_html(card), encoding="utf-8", errors="replace")
    return target


def standalone_html(card: Scene) -> str:
    script, style = (
        (files(__package__) / "assets" / name).read_text("utf-8") for name in ("card.js", "card.css")
    )
    return str(
        PAGE.format(
            title=card["title"],
            digest=b64encode(sha256(script.encode()).digest()).decode(),
            style=Markup(style),
            script=Markup(script),
            fallback=Markup(static_html(card)),
            # With no "<" in it, no record can end the script element.
            scene=Markup(json.dumps(card).replace("<", "\\u003c")),
        )
    )
