"""The few things that the engine needs to know about the program that hosts it."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Host:
    # In a notebook a new SparkContext replaces the old one, and what tasks print goes to stdout.
    interactive: bool = False
    # What to call a source file in a message. A notebook turns its cells' file names into "cell 3".
    file_label: Callable[[str], str] = os.path.basename
    # Settings from outside the program, as spark-submit's --conf. The program's own settings win.
    conf: dict[str, str] = field(default_factory=dict)

    def show(self, text: str) -> None:
        """Tell the user something that is not their program's output."""
        stream = sys.stdout if self.interactive else sys.stderr
        stream.write(text + "\n")
        stream.flush()

    def notice(self, text: str) -> None:
        self.show(f"Emberglass: {text}")


host = Host()
