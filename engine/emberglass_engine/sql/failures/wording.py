"""The parts that messages are made of."""

import difflib
import re
from collections.abc import Iterable

from pyspark import errors

from emberglass_engine.sql import plans

SUGGESTIONS = 5
_TYPES = {"Int8": "TINYINT", "Int16": "SMALLINT", "Int32": "INT", "Int64": "BIGINT", "Float32": "FLOAT"}
_TYPES |= {
    "Float64": "DOUBLE",
    "Utf8": "STRING",
    "Utf8View": "STRING",
    "LargeUtf8": "STRING",
    "Date32": "DATE",
}
_TYPES |= {"Boolean": "BOOLEAN", "List": "ARRAY", "Map": "MAP", "Decimal128": "DECIMAL"}
_PREFIXES = r"^(invalid argument|Error during planning|(Execution|Arrow|Compute|External|Schema) error): "


def failure(kind: type[errors.PySparkException], condition: str, message: str) -> errors.PySparkException:
    error = kind(message)
    error._errorClass = condition  # the constructor would insist on Spark's own wording
    return error


def plain(text: str) -> str:
    text = re.sub(_PREFIXES, "", text.strip().rpartition("caused by\n")[2])
    text = re.sub(r"\AFunction '\w+' user-defined coercion failed with: Error during planning: ", "", text)
    text = re.sub(
        r"\s*(This issue was likely caused by a bug|No function matches the given).*", "", text, flags=re.S
    )
    text = re.sub(r"(?:[\w?]+\.)?#\d+(@\d+)?", "<column>", text)
    return re.sub(r"\b\w+\b", lambda word: _TYPES.get(word[0], word[0]), text)


def nearest(name: str, candidates: Iterable[str]) -> list[str]:
    def distance(candidate: str) -> float:
        return -difflib.SequenceMatcher(None, name.lower(), candidate.lower()).ratio()

    return sorted(dict.fromkeys(candidates), key=distance)[:SUGGESTIONS]


def close_to(name: str, candidates: list[str]) -> list[str]:
    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    return [
        by_lower_case[match] for match in difflib.get_close_matches(name.lower(), by_lower_case, cutoff=0.75)
    ]


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    names = nearest(name, candidates)
    return f" Did you mean one of these? {', '.join(map(plans.quoted, names))}" if names else ""


def unknown_column(name: str, columns: list[str], advice: str = "") -> errors.PySparkException:
    message = f"There is no column {plans.quoted(name)}."
    if name in columns and "." in name:
        message = (
            f'A dot in "{name}" means a field of a struct. For the column of that name, write "`{name}`".'
        )
    elif name.strip().lower() in (padded := {c.strip().lower(): c for c in columns if c != c.strip()}):
        message += f" The name of {padded[name.strip().lower()]!r} has spaces round it."
    elif not re.search(r"\w", name):
        message += f" A string is taken as a column's name. For the text itself, write F.lit({name!r})."
    elif re.search(r"[,+*/<>=-]| (as|asc|desc)\b", name) and set(re.findall(r"\w+", name)) & set(columns):
        message += (
            " A string is taken as the name of one column. Give several names one by one, a formula as "
            'F.expr("a + 1"), and an order as F.desc("a").'
        ) + did_you_mean(name, close_to(name, columns))
    else:
        message += advice + did_you_mean(name, columns)
    return failure(errors.AnalysisException, "UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
