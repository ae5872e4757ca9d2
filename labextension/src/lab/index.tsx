import { ILayoutRestorer, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette } from "@jupyterlab/apputils";
import { INotebookTracker, type NotebookPanel } from "@jupyterlab/notebook";
import { IStatusBar } from "@jupyterlab/statusbar";
import { Widget } from "@lumino/widgets";
import { render } from "preact";

import coursePlugin from "./course";
import { emberglassIcon } from "./icon";
import { SparkLink } from "./link";
import { Panel } from "./panel";
import sqlPlugin from "./sql";
import { Status } from "./status";

const SHOW_PANEL = "emberglass:show-panel";

const panelPlugin: JupyterFrontEndPlugin<void> = {
  id: "emberglass:panel",
  description: "Shows the workers, cache and jobs of the notebook in front.",
  autoStart: true,
  requires: [INotebookTracker],
  // Notebook 7 has no status bar.
  optional: [IStatusBar, ICommandPalette, ILayoutRestorer],
  activate: (
    app,
    notebooks: INotebookTracker,
    statusBar: IStatusBar | null,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) => {
    const links = new WeakMap<NotebookPanel, SparkLink>();
    const [panel, status] = [new Widget(), new Widget()];
    const open = () => app.shell.activateById(panel.id);
    const paint = () => {
      const link = (notebooks.currentWidget && links.get(notebooks.currentWidget)) ?? null;
      render(<Panel link={link} />, panel.node);
      render(link?.state ? <Status state={link.state} open={open} /> : null, status.node);
    };

    // Notebooks behind the front one are followed too, so that switching needs no answer from a busy kernel.
    const follow = (notebook: NotebookPanel) => {
      links.set(notebook, new SparkLink(notebook, paint));
      notebook.title.changed.connect(paint);
      paint();
    };
    notebooks.forEach(follow);
    notebooks.widgetAdded.connect((_, notebook) => follow(notebook));
    notebooks.currentChanged.connect(paint);

    panel.id = "emberglass-panel";
    panel.addClass("eg-panel");
    panel.title.icon = emberglassIcon;
    panel.title.caption = "Spark";
    app.shell.add(panel, "right", { rank: 50 });
    restorer?.add(panel, panel.id);
    statusBar?.registerStatusItem("emberglass:status", { item: status, align: "left", rank: 3 });
    app.commands.addCommand(SHOW_PANEL, { label: "Show the Spark Panel", execute: open });
    palette?.addItem({ command: SHOW_PANEL, category: "Emberglass" });
    paint();
  },
};

export default [panelPlugin, coursePlugin, sqlPlugin];
