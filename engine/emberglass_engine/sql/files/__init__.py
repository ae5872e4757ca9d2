"""DataFrames from and to files, as Spark reads and writes them."""


def install() -> None:
    """Put our readers and writers in place of the Connect client's."""
