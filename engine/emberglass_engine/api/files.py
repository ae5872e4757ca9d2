"""Finds the files that sc.addFile() has shared with the workers."""

import os

from emberglass_engine.worker import state


class SparkFiles:
    """Has class methods only, which work on the driver and in tasks."""

    def __init__(self) -> None:
        raise NotImplementedError("SparkFiles has class methods only: SparkFiles.get(name)")

    @classmethod
    def get(cls, filename: str) -> str:
        """The full path of a file that was added."""
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))

    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds all the added files."""
        if state.files_folder is None:
            raise RuntimeError("SparkFiles needs a running SparkContext.")
        return state.files_folder
