/** The code editor of the cell that a card sits under. */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

import type { CellSource } from "./lines";
import type { Line } from "./scene";

const setLine = StateEffect.define<number | null>();
const litLine = Decoration.line({ class: "eg-lit-line" });
const litField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(decorations, change) {
    const effect = change.effects.find((each) => each.is(setLine));
    if (!effect) return change.docChanged ? Decoration.none : decorations;
    if (effect.value === null) return Decoration.none;
    return Decoration.set(litLine.range(change.state.doc.line(effect.value).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** A card is painted before it is attached, and can be moved, so its cell is looked up on each use. */
export class CellEditor implements CellSource {
  private highlighted: EditorView | null = null;

  constructor(private readonly card: HTMLElement) {}

  locate({ number, code }: Line): number | null {
    const start = code.replace(/…$/, "");
    const lines = this.editor()?.state.doc.toJSON() ?? [];
    const matches = lines.flatMap((text, index) => {
      const found = start === code ? text.trim() === code : text.trim().startsWith(start);
      return found && code ? [index + 1] : [];
    });
    return matches.sort((a, b) => Math.abs(a - number) - Math.abs(b - number))[0] ?? null;
  }

  highlight(line: number | null): void {
    const editor = line === null ? this.highlighted : this.editor();
    this.highlighted = line === null ? null : editor;
    if (editor && !editor.state.field(litField, false)) {
      editor.dispatch({ effects: StateEffect.appendConfig.of(litField) });
    }
    editor?.dispatch({ effects: setLine.of(line) });
  }

  watch(listener: (line: number | null) => void): () => void {
    let inside = false;
    const onPointerOver = ({ target }: PointerEvent) => {
      const element = target instanceof Element ? target.closest(".cm-line") : null;
      const editor = element?.closest(".jp-Cell")?.contains(this.card) ? this.editor() : null;
      if (element && editor?.contentDOM.contains(element)) {
        inside = true;
        listener(editor.state.doc.lineAt(editor.posAtDOM(element)).number);
      } else if (inside) {
        inside = false;
        listener(null);
      }
    };
    document.addEventListener("pointerover", onPointerOver, true);
    return () => {
      document.removeEventListener("pointerover", onPointerOver, true);
      this.highlight(null);
    };
  }

  private editor(): EditorView | null {
    const node = this.card.closest(".jp-Cell")?.querySelector<HTMLElement>(".jp-InputArea .cm-editor");
    return node ? EditorView.findFromDOM(node) : null;
  }
}
