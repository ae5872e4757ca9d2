import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";
import { ILauncher } from "@jupyterlab/launcher";
import { KernelAPI, KernelConnection } from "@jupyterlab/services";

import { emberglassIcon } from "./icon";

const COMMAND = "emberglass:open-course";
const FOLDER = "emberglass-course";

/** In a JupyterLab that `emberglass lab` did not start, a short-lived kernel copies the course. */
async function installCourse(app: JupyterFrontEnd): Promise<string> {
  const { serverSettings } = app.serviceManager;
  // The path starts it in the server's root folder.
  const options = { name: "python3", path: "" };
  const model = await KernelAPI.startNew(options, serverSettings);
  const kernel = new KernelConnection({ model, serverSettings, handleComms: false });
  try {
    const reply = await kernel.requestExecute({
      code: `import emberglass.course, pathlib; index = emberglass.course.install_course(pathlib.Path("${FOLDER}"))`,
      user_expressions: { name: "index.name" },
      store_history: false,
    }).done;
    if (reply.content.status !== "ok") {
      throw new Error(reply.content.status === "error" ? reply.content.evalue : "The kernel did not answer.");
    }
    const { data } = reply.content.user_expressions.name as { data: { "text/plain": string } };
    return `${FOLDER}/${data["text/plain"].slice(1, -1)}`;
  } finally {
    await kernel.shutdown();
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "emberglass:course",
  description: "Opens the Spark course from the launcher.",
  autoStart: true,
  optional: [ILauncher, ICommandPalette],
  activate: (app, launcher: ILauncher | null, palette: ICommandPalette | null) => {
    app.commands.addCommand(COMMAND, {
      label: (args) => (args.isPalette ? "Open the Spark Course" : "Spark course"),
      caption: "Learn Apache Spark by watching it work",
      icon: (args) => (args.isPalette ? undefined : emberglassIcon),
      execute: async () => {
        try {
          const path = PageConfig.getOption("emberglassCourse") || (await installCourse(app));
          return await app.commands.execute("docmanager:open", { path });
        } catch (error) {
          const cause = error instanceof Error ? error.message : String(error);
          await showErrorMessage("Cannot open the course", `${cause}. Try \`emberglass lab\` in a terminal.`);
        }
      },
    });
    launcher?.add({ command: COMMAND, category: "Emberglass", categoryRank: 10 });
    palette?.addItem({ command: COMMAND, category: "Emberglass", args: { isPalette: true } });
  },
};

export default plugin;
