"""How `pytest --nbval notebooks` compares outputs: everything but timings, and the cards that hold them."""

import tempfile
from functools import partial

import pytest

from emberglass.views import MIME

TIMINGS = {
    r"CPU times: .*": "CPU times: TIME",
    r"(Wall time|Worker CPU time): (\d+ ?min )?<?[\d.e+]+ ?\w+": r"\1: TIME",
    r"Parallel speed-up: .*": "Parallel speed-up: TIME",
    r"[\d.]+ (seconds|times as fast)": r"TIME \1",
}
_IPYTHON_HOME = tempfile.TemporaryDirectory()


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        # Whatever has HTML has plain text too, and that is compared.
        collector.skip_compare += (MIME, "text/html")
        collector.sanitize_patterns.update(TIMINGS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Errors name the cell by its number, so number the cells as Jupyter does. nbval does not."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", _IPYTHON_HOME.name)  # which keeps them out of your own history
        yield
    kernel = item.parent.kernel
    kernel.execute_cell_input = partial(kernel.kc.execute, store_history=True, stop_on_error=False)
