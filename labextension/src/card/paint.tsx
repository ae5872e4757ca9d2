import { render } from "preact";

export function paint(data: unknown, node: HTMLElement): void {
  const scene = data as { title: string; status: string; facts: string[] };
  render(
    <div class="eg-card" data-status={scene.status}>
      <div class="eg-summary">{[scene.title, ...scene.facts].join(" · ")}</div>
    </div>,
    node,
  );
}

export function unpaint(node: HTMLElement): void {
  render(null, node);
}
