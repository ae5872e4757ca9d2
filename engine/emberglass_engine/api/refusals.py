"""Methods that only real Spark has."""

from collections.abc import Callable
from typing import NoReturn

from emberglass_engine.errors import needs_real_spark, user_facing


def refusal(name: str, what: str = "A Hadoop file format") -> Callable[..., NoReturn]:
    def refuse(self: object, *args: object, **kwargs: object) -> NoReturn:
        raise needs_real_spark(f"{what}, as in {name}(),")

    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = f"{what} needs real Apache Spark."
    return user_facing(refuse)
