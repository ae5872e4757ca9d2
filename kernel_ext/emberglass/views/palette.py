"""The colours that scenes name. labextension/style/card/theme.css has the same names, light and dark."""

# Okabe and Ito's colours for colour-blind readers, and two of Paul Tol's. A number always goes with them.
PARTITIONS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#6f5bc4", "#999933", "#882255")

COLOURS = {
    "ink": "#1f2328",
    "muted": "#59636e",
    "line": "#c9d0d8",
    "panel": "#f5f6f8",
    "paper": "#ffffff",
    "accent": "#c2410c",
    "good": "#116e47",
    "warn": "#8a5a00",
    "bad": "#c01c28",
} | {f"p{index}": colour for index, colour in enumerate(PARTITIONS)}


def partition_name(partition: int) -> str:
    return f"p{partition % len(PARTITIONS)}"


def partition_colour(partition: int) -> str:
    """The colour that this partition has in every view."""
    return COLOURS[partition_name(partition)]
