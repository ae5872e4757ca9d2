"""Build hook: give the engine a private copy of pyspark-client, and put the course in the wheel.

Depending on pyspark-client instead would overwrite the files of a PySpark that the user already has.
"""

import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrivateClientHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        copy_client(Path(self.root, "engine", "emberglass_engine", "_client"))
        # An editable install reads the course from the checkout.
        if version != "editable":
            build_data["force_include"]["notebooks"] = "emberglass/notebooks"


def copy_client(target: Path) -> None:
    client = distribution("pyspark-client")
    for file in client.files or ():
        if file.parts[0] == "pyspark" and file.suffix != ".pyc":
            copy = target / file
        elif "licenses" in file.parts:
            copy = target / file.name
        else:
            continue
        source = Path(str(client.locate_file(file)))
        # A kernel may be running from this checkout, so equal files are left alone.
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
