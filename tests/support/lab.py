"""`emberglass lab` on loopback, and a Chromium page that uses it as a student would.

with running_lab(tmp_path) as lab:
    lab.open_notebook("count.ipynb", ["sc.range(4).count()"])
    lab.run_cell(0)
    lab.screenshot(tmp_path / "cell.png", lab.cell(0))
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import nbformat
from playwright.sync_api import expect, sync_playwright

from support.waiting import wait_until

PATIENCE_SECONDS = 120
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Every cell stays in the page, in view or not, so that a test can find it.
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}
_PANEL = "window.jupyterapp.shell.currentWidget"


def write_notebook(path, sources, kernel="python3"):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    notebook.metadata.kernelspec = {"name": kernel, "display_name": kernel, "language": "python"}
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)


@contextmanager
def running_server(folder, *options, course=False):
    """Yields the address and the token. The server sees none of the user's Jupyter or IPython settings."""
    with tempfile.TemporaryDirectory() as temporary:
        home, token = Path(temporary), secrets.token_hex(16)
        for plugin, values in SETTINGS.items():
            file = home / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True)
            file.write_text(json.dumps(values))
        environment = os.environ | {
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "IPYTHONDIR": str(home / "ipython"),
            "JUPYTER_TOKEN": token,
        }
        command = [
            *(sys.executable, "-m", "emberglass", "lab", str(folder), "--no-browser", "--port=0"),
            *([] if course else ["--no-course"]),
            "--LabApp.expose_app_in_browser=True",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            "--LanguageServerManager.autodetect=False",
            *options,
        ]
        with (home / "server.log").open("w") as log:
            server = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

        def address():
            assert server.poll() is None, (home / "server.log").read_text()
            for file in home.glob("runtime/jpserver-*.json"):
                if (text := file.read_text()).rstrip().endswith("}"):
                    return json.loads(text)["url"].rstrip("/")

        try:
            yield wait_until(address, PATIENCE_SECONDS), token
        finally:
            server.terminate()
            server.wait(PATIENCE_SECONDS)


@contextmanager
def chromium_page(width=1280, height=900, scale=1):
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        try:
            yield page
        finally:
            browser.close()


@contextmanager
def running_lab(folder, *options, course=False, **window):
    """`options` go to `emberglass lab`, and `window` to chromium_page."""
    with running_server(folder, *options, course=course) as (url, token), chromium_page(**window) as page:
        yield Lab(Path(folder), url, token, page)


class Lab:
    """Cell helpers act on the notebook in front."""

    def __init__(self, folder, url, token, page):
        self.folder, self.url, self.token, self.page = folder, url, token, page
        self.errors = []  # uncaught in the page
        page.on("pageerror", lambda error: self.errors.append(error))
        # A reload with unsaved changes asks first.
        page.on("dialog", lambda dialog: dialog.accept())

    def visit(self, path="lab"):
        """Load the page afresh: "lab" is JupyterLab, and "notebooks/NAME" is Notebook 7."""
        self.page.goto(f"{self.url}/{quote(path)}?token={self.token}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("window.jupyterapp.restored.then(() => null)")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name, **args):
        self.page.evaluate(
            "([n, a]) => window.jupyterapp.commands.execute(n, a).then(() => null)", [name, args]
        )

    def open_notebook(self, name, sources=None, kernel=True):
        """Open a notebook of the folder, or bring it to the front. With `sources`, write it first."""
        if sources is not None:
            write_notebook(self.folder / name, sources)
        if "/lab" not in self.page.url:
            self.visit()
        preference = {} if kernel else {"kernelPreference": {"shouldStart": False, "canStart": False}}
        self.command("docmanager:open", path=name, factory="Notebook", **preference)
        self.page.wait_for_function(f"name => {_PANEL}?.context?.path === name", arg=name)
        self.page.evaluate(f"{_PANEL}.context.ready")
        if kernel:
            self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(f"{_PANEL}?.sessionContext?.session?.kernel?.status === 'idle'")

    def cell(self, index):
        front = self.page.evaluate(f"{_PANEL}.id")
        return self.page.locator(f"[id='{front}'] .jp-Notebook .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-Cell-outputArea")

    def outputs(self, index):
        """As they would be saved."""
        return self.page.evaluate(f"{_PANEL}.content.model.cells.get({index}).toJSON().outputs")

    def start_cell(self, index):
        """Returns while the cell runs; finish() waits for it."""
        self.page.evaluate(f"{_PANEL}.content.deselectAll(); {_PANEL}.content.activeCellIndex = {index}")
        self._start("notebook:run-cell")

    def finish(self):
        self.page.wait_for_function("window.labCommandDone")

    def run_cell(self, index):
        self.start_cell(index)
        self.finish()

    def run_all(self):
        self._start("notebook:run-all-cells")
        self.finish()

    def save(self):
        self.page.evaluate(f"{_PANEL}.context.save()")

    def close_notebook(self):
        """Save it, and end its kernel."""
        self.save()
        self.page.evaluate(
            f"async () => {{ const p = {_PANEL}; await p.sessionContext.shutdown(); p.dispose() }}"
        )

    def set_theme(self, theme):
        """ "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def screenshot(self, path, element=None):
        (element or self.page).screenshot(path=str(path))

    def _start(self, command):
        self.page.evaluate(
            """name => {
                window.labCommandDone = false;
                window.jupyterapp.commands.execute(name).finally(() => { window.labCommandDone = true });
            }""",
            command,
        )
