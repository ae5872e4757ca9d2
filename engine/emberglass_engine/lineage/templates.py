"""What each record-by-record step does, as the lines that `fusion` puts into its loop."""

from typing import NamedTuple


class Template(NamedTuple):
    """Code that takes the record {x}, and hands on either {y} or the same record.

    {f} is the user's function, and {n} the number of records so far. Other names in braces are the step's
    own variables. A call has plain names for arguments, so that it can be replaced by the function's body.
    """

    kind: str  # for the advice after a failure
    code: str
    keeps_count: bool = True
    needs_pairs: bool = False
    makes_pairs: bool = False
    prepared: bool = False  # whether its variables, in place of {f}, come from a function of the partition
    result: str = "None"  # what a loop that ends with this step returns

    @property
    def loops(self) -> bool:
        """Whether the steps after it run inside a `for` of its own."""
        return self.code.endswith(":")


_FLAT_MAP = """
items = None  # let go of the last list before the next is made
items = {f}({x})
for {y} in items:"""

_MAP_VALUES = """
key, value = {x}[0], {x}[1]
{y} = key, {f}(value)"""

_FLAT_MAP_VALUES = """
key, value, items = {x}[0], {x}[1], None
items = {f}(value)
for {y} in zip(repeat(key), items):"""

_SAMPLE = """
draw = {random}()
if draw >= {high} or draw < {low}: continue"""

_SAMPLE_BY_KEY = """
key, value = {x}
if {random}() >= {fractions}[key]: continue
{y} = key, value"""

TEMPLATES = {
    template.kind: template
    for template in (
        Template("map", "{y} = {f}({x})"),
        Template("filter", "if not {f}({x}): continue", keeps_count=False),
        Template("flatMap", _FLAT_MAP, keeps_count=False),
        Template("keyBy", "{y} = {f}({x}), {x}", makes_pairs=True),
        Template("asKey", "{y} = {x}, None", makes_pairs=True),
        Template("keys", "{y} = {x}[0]", needs_pairs=True),
        Template("values", "{y} = {x}[1]", needs_pairs=True),
        Template("mapValues", _MAP_VALUES, needs_pairs=True, makes_pairs=True),
        Template("flatMapValues", _FLAT_MAP_VALUES, keeps_count=False, needs_pairs=True),
        Template("sample", _SAMPLE, keeps_count=False, prepared=True),
        Template("sampleByKey", _SAMPLE_BY_KEY, keeps_count=False, needs_pairs=True, prepared=True),
    )
}

# These leave the records alone, and only show them to a meter.
WATCH = Template("", "")
COUNT = Template("", "", keeps_count=False)

YIELD = Template("", "yield {x}")
PAUSE = Template(
    "",
    """
if {n} >= {until}:
    yield {size}
    {size} = next({sizes})
    {until} += {size}""",
)
# Does the same with no counting, by cutting up the source. So each step must give one record for each.
STRETCHES = Template("", "# by stretches of the source")
