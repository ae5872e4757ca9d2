"""Methods that only real Spark has. They keep its signatures, and say so in one line."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, ParamSpec

from emberglass_engine.errors import needs_real_spark, user_facing

P = ParamSpec("P")
Name = str | None
Conf = dict[str, str] | None


def refused(what: str) -> Callable[[Callable[P, None]], Callable[P, NoReturn]]:
    def replace(method: Callable[P, None]) -> Callable[P, NoReturn]:
        @wraps(method)
        def refuse(*args: P.args, **kwargs: P.kwargs) -> NoReturn:
            raise needs_real_spark(f"{what}, as in {method.__name__}(),")

        refuse.__doc__ = f"{method.__doc__} This needs real Apache Spark."
        return user_facing(refuse)

    return replace


hadoop = refused("A Hadoop file format")


class RefusedByRDD:
    @refused("Barrier mode")
    def barrier(self) -> None:
        """Have all the tasks of a stage start together."""

    @refused("A resource profile")
    def withResources(self, profile: Any) -> None:
        """Ask for GPUs, memory or cores for this RDD's stage."""

    @hadoop
    def saveAsSequenceFile(self, path: str, compressionCodecClass: Name = None) -> None:
        """Write pairs as Hadoop's Writables."""

    @hadoop
    def saveAsHadoopDataset(self, conf: Conf, keyConverter: Name = None, valueConverter: Name = None) -> None:
        """Write pairs as Hadoop settings say, through its older API."""

    @hadoop
    def saveAsNewAPIHadoopDataset(
        self, conf: Conf, keyConverter: Name = None, valueConverter: Name = None
    ) -> None:
        """Write pairs as Hadoop settings say, through its newer API."""

    @hadoop
    def saveAsHadoopFile(
        self,
        path: str,
        outputFormatClass: str,
        keyClass: Name = None,
        valueClass: Name = None,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
        compressionCodecClass: Name = None,
    ) -> None:
        """Write pairs in an output format of Hadoop's older API."""

    @hadoop
    def saveAsNewAPIHadoopFile(
        self,
        path: str,
        outputFormatClass: str,
        keyClass: Name = None,
        valueClass: Name = None,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
    ) -> None:
        """Write pairs in an output format of Hadoop's newer API."""


class RefusedByContext:
    @hadoop
    def sequenceFile(
        self,
        path: str,
        keyClass: Name = None,
        valueClass: Name = None,
        keyConverter: Name = None,
        valueConverter: Name = None,
        minSplits: int | None = None,
        batchSize: int = 0,
    ) -> None:
        """Read pairs of Hadoop's Writables."""

    @hadoop
    def hadoopFile(
        self,
        path: str,
        inputFormatClass: str,
        keyClass: str,
        valueClass: str,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
        batchSize: int = 0,
    ) -> None:
        """Read files in an input format of Hadoop's older API."""

    @hadoop
    def newAPIHadoopFile(
        self,
        path: str,
        inputFormatClass: str,
        keyClass: str,
        valueClass: str,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
        batchSize: int = 0,
    ) -> None:
        """Read files in an input format of Hadoop's newer API."""

    @hadoop
    def hadoopRDD(
        self,
        inputFormatClass: str,
        keyClass: str,
        valueClass: str,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
        batchSize: int = 0,
    ) -> None:
        """Read what Hadoop settings name, through its older API."""

    @hadoop
    def newAPIHadoopRDD(
        self,
        inputFormatClass: str,
        keyClass: str,
        valueClass: str,
        keyConverter: Name = None,
        valueConverter: Name = None,
        conf: Conf = None,
        batchSize: int = 0,
    ) -> None:
        """Read what Hadoop settings name, through its newer API."""
