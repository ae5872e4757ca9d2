"""A save writes into a hidden folder beside its target, which is renamed only when all of it is there."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from emberglass_engine.api.failures import PathError
from emberglass_engine.cluster.janitor import remove_folder
from emberglass_engine.cluster.processes import Janitor


@contextmanager
def staged_output(target: Path, janitor: Janitor) -> Iterator[Path]:
    _refuse_existing(target)
    staging = target.with_name(f".emberglass-saving-{secrets.token_hex(6)}")
    janitor.watch(staging)
    try:
        with _explained(target):
            staging.mkdir(parents=True)
        yield staging
        _refuse_existing(target)
        with _explained(target):
            (staging / "_SUCCESS").touch()
            staging.rename(target)
    finally:
        remove_folder(str(staging))
        janitor.forget(staging)


def _refuse_existing(target: Path) -> None:
    if os.path.lexists(target):
        raise PathError(
            f"Output directory {target} already exists, and Spark never writes over one. "
            "Choose a new name, or delete it first with shutil.rmtree()."
        )


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PathError(f"Cannot write to {target}: {error.strerror}.") from None
