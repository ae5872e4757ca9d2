import { render } from "preact";

import { Card } from "./Card";
import { type CellSource, LineLinks } from "./lines";
import { readScene } from "./scene";

/** Painting into the same node again keeps the reader's tab, selection and focus. */
export function paint(data: unknown, node: HTMLElement, source?: CellSource): void {
  const scene = readScene(data);
  render(
    typeof scene === "string" ? (
      <p class="eg-card eg-problem">{scene}</p>
    ) : (
      <LineLinks source={source}>
        <Card scene={scene} />
      </LineLinks>
    ),
    node,
  );
}

export function unpaint(node: HTMLElement): void {
  render(null, node);
}
