import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { type IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { Widget } from "@lumino/widgets";

import { CellEditor } from "./editor";
import { paint, unpaint } from "./paint";

const MIME = "application/vnd.emberglass.card+json";

/** One instance receives every update of a display, so the reader's tab and selection survive them. */
class CardRenderer extends Widget implements IRenderMime.IRenderer {
  private readonly editor = new CellEditor(this.node);

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    paint(model.data[MIME], this.node, this.editor);
  }

  dispose(): void {
    unpaint(this.node);
    super.dispose();
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "emberglass:card",
  description: "Draws Emberglass cards under notebook cells.",
  autoStart: true,
  requires: [IRenderMimeRegistry],
  activate: (_app, registry: IRenderMimeRegistry) => {
    // Safe, because a card is data that only ever becomes text nodes. Rank 0 puts it before its HTML fallback.
    registry.addFactory({ safe: true, mimeTypes: [MIME], createRenderer: () => new CardRenderer() }, 0);
  },
};

export default plugin;
