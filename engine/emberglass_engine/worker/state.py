"""What code inside a task can find out about its surroundings. On the driver, `task` is always None."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emberglass_engine.worker.task import Task

task: Task | None = None
files_folder: str | None = None  # where sc.addFile() puts files
broadcasts: dict[str, Any] = {}  # values that this process has loaded, by path
