"""A real Jupyter kernel with no browser, which shows each cell's outputs as a notebook would keep them.

with running_kernel(tmp_path) as kernel:
    ran = kernel.run("sc.range(4).count()")
    assert ran.value == "4" and len(ran.cards) == 1
"""

import ast
import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field

from jupyter_client.manager import KernelManager

from emberglass.cli.kernels import EmberglassKernels
from emberglass.views import MIME

PATIENCE_SECONDS = 120


@dataclass
class Ran:
    outputs: list = field(default_factory=list)  # (message type, content), with updates applied
    messages: list = field(default_factory=list)  # everything that the kernel sent for this cell
    reply: dict | None = None
    idle: bool = False

    @property
    def status(self):
        return self.reply["status"]

    def of_type(self, *kinds):
        return [content for kind, content in self.outputs if kind in kinds]

    @property
    def cards(self):
        """The JSON of each card."""
        return [
            out["data"][MIME] for out in self.of_type("display_data", "execute_result") if MIME in out["data"]
        ]

    @property
    def value(self):
        return next((out["data"]["text/plain"] for out in self.of_type("execute_result")), None)

    @property
    def text(self):
        """What was printed, and the plain text of what was displayed."""
        shown = self.of_type("stream", "display_data")
        return "".join(out["text"] if "text" in out else out["data"]["text/plain"] + "\n" for out in shown)

    @property
    def error(self):
        """The traceback without its colours, or a magic's usage error."""
        lines = [line for out in self.of_type("error") for line in out["traceback"]]
        # The kernel may flush a line and its line break apart.
        if printed := "".join(out["text"] for out in self.of_type("stream") if out["name"] == "stderr"):
            lines.append(printed.strip())
        return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(lines))


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client
        self.broadcasts = []  # the side panel's states
        self._cells, self._displays = {}, {}

    def start(self, code):
        self._cells[self.client.execute(code, stop_on_error=False)] = ran = Ran()
        return ran

    def wait_until(self, condition):
        while not condition():
            self._receive(self.client.get_iopub_msg(timeout=PATIENCE_SECONDS))

    def finish(self, ran):
        self.wait_until(lambda: ran.idle)
        while not ran.reply:
            reply = self.client.get_shell_msg(timeout=PATIENCE_SECONDS)
            self._cells.get(reply["parent_header"]["msg_id"], Ran()).reply = reply["content"]
        return ran

    def attempt(self, code):
        return self.finish(self.start(code))

    def run(self, code):
        ran = self.attempt(code)
        assert ran.status == "ok", ran.error
        return ran

    def evaluate(self, code):
        """The value of a cell that ends in something with a literal repr."""
        return ast.literal_eval(self.run(code).value or "None")

    def _receive(self, message):
        kind, content = message["msg_type"], message["content"]
        if kind == "comm_msg" and "emberglass" in content["data"]:
            self.broadcasts.append(content["data"]["emberglass"])
            return
        ran = self._cells.get(message["parent_header"].get("msg_id"), Ran())
        ran.messages.append(message)
        ran.idle |= content.get("execution_state") == "idle"
        display_id = content.get("transient", {}).get("display_id")
        if kind == "update_display_data":
            self._displays[display_id]["data"] = content["data"]
        elif kind == "clear_output":
            ran.outputs.clear()
        elif kind in ("stream", "display_data", "execute_result", "error"):
            self._displays[display_id] = output = dict(content)
            ran.outputs.append((kind, output))


@contextmanager
def running_kernel(folder, loaded=True, **variables):
    """The kernel of `emberglass lab` or, with loaded=False, a plain one."""
    with tempfile.TemporaryDirectory() as home:
        manager = KernelManager(
            kernel_spec_manager=EmberglassKernels(), connection_file=f"{home}/kernel.json"
        )
        if not loaded:
            manager.kernel_spec.argv.remove("--ext=emberglass")
        environment = os.environ | {"IPYTHONDIR": home} | variables
        manager.start_kernel(cwd=str(folder), env=environment, stdout=subprocess.DEVNULL)
        client = manager.client()
        client.start_channels()
        try:
            client.wait_for_ready(timeout=PATIENCE_SECONDS)
            yield Kernel(manager, client)
        finally:
            client.stop_channels()
            manager.shutdown_kernel()
