"""How `pytest --nbval notebooks` compares outputs: everything but timings, and the cards that hold them."""

from emberglass.views import MIME

TIMINGS = {
    r"CPU times: .*": "CPU times: TIME",
    r"(Wall time|Worker CPU time): (\d+ ?min )?<?[\d.e+]+ ?\w+": r"\1: TIME",
    r"Parallel speed-up: .*": "Parallel speed-up: TIME",
    r"[\d.]+ (seconds|times as fast)": r"TIME \1",
}


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        # Whatever has HTML has plain text too, and that is compared.
        collector.skip_compare += (MIME, "text/html")
        collector.sanitize_patterns.update(TIMINGS)
