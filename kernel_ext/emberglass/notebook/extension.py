"""`%load_ext emberglass`. It must not import `pyspark`: the notebook may yet choose its engine."""

from IPython.core.interactiveshell import InteractiveShell

from emberglass import magics
from emberglass.activation import choose_engine
from emberglass.notebook import errors, predefined, values
from emberglass.notebook.cells import cells
from emberglass.notebook.panel import Panel
from emberglass_engine.host import host


def load(shell: InteractiveShell) -> None:
    if cells.shell is shell:
        return
    choose_engine()
    host.interactive = True
    host.file_label = cells.file_label
    cells.attach(shell)
    errors.shorten_tracebacks(shell)
    predefined.define(shell)
    values.show_plans_of_rdds(shell)
    magics.register_all(shell)
    if not cells.in_terminal:
        Panel(shell)
