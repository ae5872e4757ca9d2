"""Views that need a live kernel. ipywidgets is imported only when one is asked for."""

from typing import Any


def show_in(output: Any, bundle: dict[str, Any] | None) -> None:
    """Setting an Output widget's contents outright works from any thread, and does not flicker."""
    output.outputs = ({"output_type": "display_data", "data": bundle, "metadata": {}},) if bundle else ()
