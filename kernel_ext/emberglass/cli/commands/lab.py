"""Copy the course into a folder and open JupyterLab there.

Your own work is never overwritten. Every Python notebook that you open has Emberglass loaded. Other options
of the form --NAME=VALUE go to JupyterLab.
"""

import argparse
import json
import os
import sysconfig
from pathlib import Path
from urllib.parse import quote

from emberglass.activation import CONF_VARIABLE, ENGINE_VARIABLE
from emberglass.cli import CommandError
from emberglass.cli.spark_options import activate_from, add_spark_options, conf_from
from emberglass_engine import attach
from emberglass_engine.host import host

COURSE_FOLDER = "emberglass-course"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help=f"default: ./{COURSE_FOLDER}")
    add_spark_options(parser)
    parser.add_argument("--no-course", action="store_true", help="copy nothing; DIR defaults to this folder")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="default: 8888, or the next that is free")
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> int:
    _check_passed_on(args.passed_on)
    activate_from(args, conf_from(args))
    os.environ[ENGINE_VARIABLE] = attach.chosen_engine()
    os.environ[CONF_VARIABLE] = json.dumps(host.conf)
    _put_our_commands_on_path()

    from emberglass.course.install import MANIFEST

    stay_here = args.no_course or Path.cwd().name == COURSE_FOLDER or Path(MANIFEST).exists()
    folder = (args.folder or Path("." if stay_here else COURSE_FOLDER)).expanduser().resolve()
    first_page = _prepare(folder, with_course=not args.no_course)

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(_server_options(args, folder, first_page))  # type: ignore[no-untyped-call]
    return 0


def _check_passed_on(options: list[str]) -> None:
    """A value after a space, as in `--ip 0.0.0.0`, would be taken for the folder."""
    from jupyter_server.serverapp import flags as server_flags
    from jupyterlab.labapp import LabApp

    switches = {f"--{name}" for name in LabApp.flags | server_flags}
    for option in options:
        if option not in switches and not (option.startswith("--") and "=" in option):
            raise CommandError(
                f"unexpected {option!r}. Give one folder, and JupyterLab's options as --NAME=VALUE."
            )


def _put_our_commands_on_path() -> None:
    """The lessons say to run `!emberglass restore`, and this environment may not have been activated."""
    scripts, path = sysconfig.get_path("scripts"), os.get_exec_path()
    if scripts not in path:
        os.environ["PATH"] = os.pathsep.join([scripts, *path])


def _prepare(folder: Path, with_course: bool) -> str | None:
    """The notebook to open, relative to the folder."""
    if folder.is_file():
        raise CommandError(f"{folder} is a file. Give the folder that holds it: {folder.parent}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not with_course:
            return None
        from emberglass.course import install_course

        return install_course(folder).relative_to(folder).as_posix()
    except OSError as error:
        raise CommandError(f"cannot set up {folder}: {error}") from None


def _server_options(args: argparse.Namespace, folder: Path, first_page: str | None) -> list[str]:
    from jupyter_server.services.kernels.kernelmanager import MappingKernelManager

    from emberglass.cli.kernels import encryption_options

    options = {
        "ServerApp.root_dir": str(folder),
        "ServerApp.kernel_spec_manager_class": "emberglass.cli.kernels.EmberglassKernels",
    }
    given = {option.lstrip("-").partition("=")[0] for option in args.passed_on}
    if "ip" not in given:
        options["ServerApp.ip"] = "127.0.0.1"
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "allow-root" not in given:
        options["ServerApp.allow_root"] = "True"
    for name, value in encryption_options(MappingKernelManager).items():
        options[f"MappingKernelManager.{name}"] = value
    if args.no_browser:
        options["ServerApp.open_browser"] = "False"
    if args.port is not None:
        options["ServerApp.port"] = str(args.port)
    if first_page:
        options["LabApp.default_url"] = f"/lab/tree/{quote(first_page)}"
        # The launcher's card opens it too.
        options["ServerApp.tornado_settings"] = repr({"page_config_data": {"emberglassCourse": first_page}})
    ours = [f"--{name}={value}" for name, value in options.items() if name not in given]
    return [*ours, *args.passed_on]
