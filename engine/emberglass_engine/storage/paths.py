"""What a path means to Spark: a file, a folder, a glob, a comma-separated list or a `file:` URL."""

import glob
import os
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import IO

CODECS = {".gz": "gzip", ".bz2": "bz2"}

HADOOP_CODECS = frozenset({".deflate", ".lz4", ".snappy", ".zst"})
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
_BRACES = re.compile(r"\{([^{}]*)\}")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


def _path_error(message: str) -> Exception:
    from emberglass_engine.api.failures import PathError

    return PathError(message)


def local_path(text: str | os.PathLike[str]) -> Path:
    text = os.fspath(text)
    if text.startswith("file:"):
        text = re.sub(r"^file:(//(localhost)?(?=/))?(/(?=[A-Za-z]:/))?", "", text)
    elif scheme := _SCHEME.match(text):
        raise _path_error(
            f"{text} is not on this machine, and the embedded engine reads and writes only local files. "
            f"Use a local path; {scheme[1]}:// needs real Apache Spark (`--engine spark`)."
        )
    if not text:
        raise _path_error("The path is an empty string.")
    return Path(os.path.abspath(text))


def list_input_files(text: str | os.PathLike[str], skip_folders: bool = False) -> list[Path]:
    """The files that a path stands for. Names that start with `_` or `.` are passed over."""
    files = []
    for pattern in _COMMA_OUTSIDE_BRACES.split(os.fspath(text)):
        for match in matching_paths(pattern):
            found = sorted(filter(_is_visible, match.iterdir())) if match.is_dir() else [match]
            folders = [path for path in found if path.is_dir()]
            if folders and not skip_folders:
                raise _path_error(
                    f"{folders[0]} is a folder inside the input folder, and Spark does not look into those. "
                    f"Name the files with a pattern, such as {os.path.join(pattern, '*.txt')!r}."
                )
            files += [path for path in found if path not in folders]
    return files


def list_text_files(text: str | os.PathLike[str], skip_folders: bool = False) -> list[Path]:
    files = list_input_files(text, skip_folders)
    if packed := next((file for file in files if file.suffix in HADOOP_CODECS), None):
        raise _path_error(
            f"{packed} is compressed by a Hadoop codec, which needs real Apache Spark (`--engine spark`). "
            "The embedded engine reads .gz and .bz2."
        )
    return files


def matching_paths(pattern: str) -> list[Path]:
    path = local_path(pattern)
    if path.exists():
        found = [path]
    else:
        # The working folder's own name may hold brackets, so only the user's part is a pattern.
        relative = pattern if not os.path.isabs(pattern) and not pattern.startswith("file:") else str(path)
        choices = expand_braces(relative.replace("[^", "[!"))
        found = [local_path(match) for each in choices for match in sorted(glob.glob(each))]
    if visible := list(filter(_is_visible, found)):
        return visible
    if found:
        raise _path_error(f"Spark passes over {found[0]}, as it does all names that start with _ or a dot.")
    raise _path_error(f"Input path does not exist: {path}{_near_misses(path, pattern)}")


def expand_braces(pattern: str) -> list[str]:
    if not (braces := _BRACES.search(pattern)):
        return [pattern]
    head, tail = pattern[: braces.start()], pattern[braces.end() :]
    return [each for choice in braces[1].split(",") for each in expand_braces(head + choice + tail)]


def _near_misses(path: Path, pattern: str) -> str:
    import difflib

    if pattern.startswith("~"):
        return "\nSpark does not expand ~. Use os.path.expanduser() on the path."
    names = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []
    near = difflib.get_close_matches(path.name, names[:5000], n=3)
    if near:
        return f"\nThat folder has: {', '.join(near)}"
    return "" if os.path.isabs(pattern) else f"\nA relative path starts from {os.getcwd()}"


def _is_visible(path: Path) -> bool:
    return not path.name.startswith(("_", "."))


def open_binary(path: str | os.PathLike[str], mode: str = "rb") -> IO[bytes]:
    """Compressed or not, as the suffix says."""
    codec = CODECS.get(os.path.splitext(path)[1])
    opener: Callable[..., IO[bytes]] = import_module(codec).open if codec else open
    # Python's own default of 9 takes several times as long as Spark's 6, and saves little.
    return opener(path, mode, compresslevel=6) if codec == "gzip" else opener(path, mode)
