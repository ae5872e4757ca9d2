import pytest

from support.cards import Cells


@pytest.fixture
def cells(sc):
    return Cells(sc)


@pytest.fixture
def hostile(cells):
    """A card whose records try to be markup, are huge, or cannot be printed."""
    return cells.card(r"""
        class Raises:
            def __repr__(self):
                raise RuntimeError("no")

        class Raw:
            def __init__(self, text):
                self.text = text
            def __repr__(self):
                return self.text

        data = ["</script><script>window.broken = 1</script>", Raw("<img src=x onerror='window.broken=1'>"),
                "x" * 10_000_000, Raises(), Raw("\ud800\x00\x1b[31m\n$a$ `b`")]
        sc.parallelize(data, 1).map(lambda x: x).count()  # <b id="injected">
    """)
