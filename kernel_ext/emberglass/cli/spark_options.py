"""The options of spark-submit that `emberglass run`, `emberglass lab` and `%spark start` share."""

import argparse

from emberglass.activation import ENGINES, activate, engine_for
from emberglass.cli import CommandError
from emberglass_engine.attach import EngineChoiceError

_SHORTHANDS = {
    "master": ("spark.master", "URL", "local[4], local[*], or a cluster: spark://HOST:7077, yarn, k8s://..."),
    "name": ("spark.app.name", "NAME", "the application's name"),
    "executor-memory": ("spark.executor.memory", "SIZE", "memory for each worker, such as 512m"),
    "driver-memory": ("spark.driver.memory", "SIZE", "memory for the driver's JVM, on real Spark"),
}


def add_spark_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", choices=ENGINES, help="embedded (the default), or spark: real PySpark, which needs Java"
    )
    for option, (key, metavar, description) in _SHORTHANDS.items():
        parser.add_argument(f"--{option}", dest=key, metavar=metavar, help=description)
    parser.add_argument(
        "--conf", type=_setting, action="append", metavar="KEY=VALUE", help="a Spark setting; may be repeated"
    )


def conf_from(args: argparse.Namespace) -> dict[str, str]:
    given = vars(args)
    return dict(args.conf or ()) | {key: given[key] for key, _, _ in _SHORTHANDS.values() if given[key]}


def activate_from(args: argparse.Namespace, conf: dict[str, str]) -> None:
    try:
        activate(engine_for(args.engine, conf.get("spark.master")), conf)
    except EngineChoiceError as error:
        raise CommandError(error) from None


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE, as in spark.default.parallelism=4")
    return key, value
