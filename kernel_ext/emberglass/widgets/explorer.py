"""The partition explorer: page through an RDD that is too large to collect."""

from typing import Any

from emberglass import views
from emberglass.api.session import check_rdd
from emberglass.tracebacks import UsageMistake
from emberglass.widgets import show_in

LARGEST_PAGE = 200


def explore(rdd: Any, page_size: int = 20) -> Any:
    """A widget that shows one page of one partition at a time.

    Each page computes that partition, in a job that leaves no trace. Cache the RDD first if that is slow.
    """
    check_rdd(rdd)
    if not 1 <= page_size <= LARGEST_PAGE:
        raise UsageMistake(f"page_size must be from 1 to {LARGEST_PAGE}, not {page_size}.")
    if not rdd.getNumPartitions():
        raise UsageMistake("This RDD has no partitions, so there is nothing to explore.")
    return Explorer(rdd, page_size).widget


class Explorer:
    def __init__(self, rdd: Any, page_size: int) -> None:
        import ipywidgets as w

        self._rdd, self._page_size = rdd, page_size
        last = rdd.getNumPartitions() - 1
        narrow = {"style": {"description_width": "initial"}, "layout": {"width": "140px"}}
        self.partition = w.BoundedIntText(0, min=0, max=last, description="Partition", **narrow)
        self.page = w.BoundedIntText(1, min=1, max=1, description="Page", **narrow)
        self.previous = w.Button(description="Previous", icon="chevron-left", layout={"width": "auto"})
        self.next = w.Button(description="Next", icon="chevron-right", layout={"width": "auto"})
        self.pages, self.records = w.Label(layout={"margin": "2px 16px 2px 2px"}), w.Output()
        extent = w.Label(f"(0 to {last:,})", layout={"margin": "2px 16px 2px 2px"})
        controls = [self.partition, extent, self.page, self.pages, self.previous, self.next]
        self.widget = w.VBox(
            [w.HBox(controls, layout={"flex_flow": "row wrap", "grid_gap": "0 8px"}), self.records]
        )
        self.widget.add_class("eg-explorer")

        self.partition.observe(self._on_partition, "value")
        self.page.observe(self._on_page, "value")
        self.previous.on_click(lambda _: setattr(self.page, "value", self.page.value - 1))
        self.next.on_click(lambda _: setattr(self.page, "value", self.page.value + 1))
        self._load()

    def _on_partition(self, change: object) -> None:
        if self.page.value == 1:
            self._on_page(change)
        else:
            self.page.value = 1

    def _on_page(self, _change: object) -> None:
        try:
            self._load()
        except Exception as error:
            # An error in a widget's callback would go to the log, where no student looks.
            show_in(self.records, {"text/plain": f"{type(error).__name__}: {error}"})

    def _load(self) -> None:
        from emberglass_engine.api.inspection import peek

        start = (self.page.value - 1) * self._page_size
        [page] = peek(self._rdd, "explorer", start, self._page_size, [self.partition.value])
        self.page.max = pages = max(1, -(-page.total // self._page_size))
        self.previous.disabled, self.next.disabled = self.page.value == 1, self.page.value == pages
        self.pages.value = f"of {pages:,}"
        show_in(self.records, views.pages_bundle([page], name=f"partition {page.partition}", start=start))
