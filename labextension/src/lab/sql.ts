import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import type { ICellModel } from "@jupyterlab/cells";
import { INotebookTracker, type Notebook } from "@jupyterlab/notebook";

const SQL = "text/x-sql";
// A line magic with Python below it leaves the cell Python's.
const SQL_CELL = /^\s*(%%(spark)?sql\b|%sql *\n|%(spark)?sql\b.*\s*$)/;

function follow(notebook: Notebook): void {
  const highlight = (cell: ICellModel) => {
    if (cell.type !== "code") return;
    if (SQL_CELL.test(cell.sharedModel.getSource())) cell.mimeType = SQL;
    else if (cell.mimeType === SQL) cell.mimeType = notebook.codeMimetype;
  };
  const watch = (cell: ICellModel) => {
    cell.contentChanged.connect(highlight);
    // The notebook gives every cell its own language again when it learns which that is.
    cell.mimeTypeChanged.connect(() => highlight(cell));
    highlight(cell);
  };
  const cells = notebook.model?.cells;
  if (!cells) return;
  for (const cell of cells) watch(cell);
  cells.changed.connect((_, change) => change.newValues.forEach(watch));
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "emberglass:sql",
  description: "Highlights %%sql cells as SQL.",
  autoStart: true,
  requires: [INotebookTracker],
  activate: (_app, notebooks: INotebookTracker) => {
    notebooks.forEach((panel) => follow(panel.content));
    notebooks.widgetAdded.connect((_, panel) => follow(panel.content));
  },
};

export default plugin;
