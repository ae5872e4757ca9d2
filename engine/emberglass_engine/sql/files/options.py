"""A reader's or writer's options. Each one is either asked for, and so applied, or refused."""

import codecs
import difflib
from collections.abc import Mapping

from pyspark.errors import AnalysisException, IllegalArgumentException

_CHARSETS = ("UTF-8", "ISO-8859-1", "US-ASCII", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32")
_ANY_CHARSET = "spark.sql.legacy.javaCharsets"

# A table has one set of options for both directions, and each direction passes over the other's.
WRITE_OPTIONS = ("compression", "codec", "ignoreNullFields", "maxRecordsPerFile", "partitionOverwriteMode")
READ_OPTIONS = (
    *("mode", "columnNameOfCorruptRecord", "enforceSchema", "preferDate", "samplingRatio", "mergeSchema"),
    *("nanValue", "positiveInf", "negativeInf", "maxColumns", "maxCharsPerColumn", "wholetext"),
)


class Options:
    def __init__(self, what: str, given: Mapping[str, str | None], settings: Mapping[str, str]) -> None:
        self.what = what
        self.settings = settings
        self._given = {key.lower(): (key, value) for key, value in given.items() if value is not None}
        self._known: dict[str, str] = {}

    def get(self, *names: str) -> str | None:
        """The value under the first of these names that has one."""
        self.accept(*names)
        return next((self._given[name.lower()][1] for name in names if name.lower() in self._given), None)

    def text(self, name: str, default: str) -> str:
        value = self.get(name)
        return default if value is None else value

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.text(name, str(default))
        if value.lower() not in ("true", "false"):
            raise IllegalArgumentException(f"The option {name} must be true or false, not {value!r}.")
        return value.lower() == "true"

    def integer(self, name: str, default: int) -> int:
        value = self.text(name, str(default))
        if not value.removeprefix("-").isdecimal():
            raise IllegalArgumentException(f"The option {name} must be a whole number, not {value!r}.")
        return int(value)

    def character(self, name: str, default: str) -> str:
        """One character, or '' for none."""
        value = self.text(name, default)
        if len(value) > 1:
            raise IllegalArgumentException(f"The option {name} must be one character, not {value!r}.")
        return value.replace("\0", "")

    def choice(self, name: str, default: str, *others: str) -> str:
        value = self.text(name, default)
        choices = dict.fromkeys((default, *others))
        for allowed in choices:
            if value.lower() == allowed.lower():
                return allowed
        raise IllegalArgumentException(
            f"{name}={value!r} is not supported for {self.what}. Use {' or '.join(choices)}."
        )

    def only(self, **defaults: str) -> None:
        """Options of Spark's that we can follow only at their default."""
        for name, default in defaults.items():
            self.choice(name, default)

    def accept(self, *names: str) -> None:
        """Options that cannot change the result, on Spark or here."""
        self._known.update({name.lower(): name for name in names})

    def setting(self, key: str, default: bool) -> bool:
        return self.settings.get(key, str(default)).lower() == "true"

    def line_separator(self) -> str | None:
        if (value := self.get("lineSep")) == "":
            raise IllegalArgumentException("The option lineSep cannot be empty.")
        return value

    def encoding(self) -> str:
        """Python's name for the charset that was asked for."""
        name = self.get("encoding", "charset") or "UTF-8"
        try:
            codec = codecs.lookup(name).name
        except LookupError:
            codec = ""
        if codec and (name.upper() in _CHARSETS or self.setting(_ANY_CHARSET, False)):
            return codec
        same = [known for known in _CHARSETS if codecs.lookup(known).name == codec.removesuffix("-sig")]
        if same:
            remedy = f"Write encoding={same[0]!r}."
        else:
            remedy = f"It knows {', '.join(_CHARSETS)}."
            remedy += f" For others, first run spark.conf.set({_ANY_CHARSET!r}, True)." if codec else ""
        raise IllegalArgumentException(f"Spark 4 does not accept the encoding {name!r}. {remedy}")

    def refuse_the_rest(self) -> None:
        for key, (spelling, _) in self._given.items():
            if key not in self._known:
                near = difflib.get_close_matches(key, self._known, 1, 0.7)
                advice = f"Did you mean {self._known[near[0]]!r}?" if near else "Remove it."
                raise AnalysisException(f"The option {spelling!r} is not supported for {self.what}. {advice}")
