"""Fetches the URL that a program gives to addFile()."""

import shutil
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import urlopen

from emberglass_engine.api.failures import PathError

_TIMEOUT_SECONDS = 60  # of silence, as in Spark


def download(url: str, scratch: Path) -> Path:
    """The file has the URL's last name, in a new folder under `scratch`."""
    name = Path(unquote(urlsplit(url).path)).name
    if name in ("", ".."):
        raise PathError(f"{url} does not end with the name of a file.")
    target = Path(tempfile.mkdtemp(dir=scratch), name)
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, target.open("wb") as file:
            shutil.copyfileobj(response, file)
            if getattr(response, "length", None):
                raise OSError("the server stopped before the end of the file")
    except (OSError, HTTPException) as error:
        raise PathError(f"Cannot download {url}: {error}.") from None
    return target
