/**
 * The saved card; kernel_ext/emberglass/views/scene.py says what each field means.
 *
 * A notebook may come from anyone, so nothing is painted until it has passed these checks.
 */
import * as v from "valibot";

const VERSION = 1;

const text = v.string();
const number = v.pipe(v.number(), v.finite());
const flag = v.optional(v.boolean());
const colour = v.optional(v.pipe(text, v.regex(/^[a-z0-9]+$/)));
const status = v.picklist(["running", "succeeded", "failed", "cancelled", "plan"]);
const tone = v.picklist(["plain", "good", "warn", "bad", "quiet"]);
const line = v.object({ number, code: text });

const paint = {
  fill: colour,
  stroke: colour,
  weight: v.optional(number),
  alpha: v.optional(number),
  dashed: flag,
};
const shape = v.union([
  v.object({ box: v.tuple([number, number, number, number, number]), ...paint }),
  v.object({
    text,
    at: v.tuple([number, number, number]),
    fill: colour,
    anchor: v.optional(v.picklist(["middle", "end"])),
    bold: flag,
    mono: flag,
  }),
  v.object({ d: text, ...paint }),
]);
const mark = v.object({
  shapes: v.array(shape),
  tip: v.optional(text),
  line: v.optional(line),
  span: v.optional(v.tuple([number, number])),
});
const drawing = v.object({
  kind: v.literal("drawing"),
  label: text,
  size: v.tuple([number, number]),
  marks: v.array(mark),
  legend: v.array(v.object({ swatch: v.array(shape), text })),
  prompt: v.optional(text),
  clock: v.optional(v.tuple([number, number, number, number, number])),
});

const box = v.object({
  partition: number,
  label: text,
  tone: v.optional(tone),
  flag: v.optional(text),
  share: v.optional(number),
  count: v.optional(number),
  records: v.optional(v.array(text), []),
  origins: v.optional(v.array(v.nullable(v.array(number))), []),
});
const row = v.object({
  title: text,
  notes: v.array(text),
  boxes: v.array(box),
  variable: v.optional(text),
  line: v.optional(line),
  divider: v.optional(text),
  message: v.optional(text),
  sizes: v.optional(drawing),
  parents: v.optional(v.array(number), []),
  whole: flag,
});
const grid = v.object({ kind: v.literal("grid"), rows: v.array(row), shown: number, trail: v.boolean() });

const note = v.object({ kind: v.picklist(["note", "heading"]), text, tone });
const table = v.object({
  kind: v.literal("table"),
  head: v.array(text),
  rows: v.array(v.array(v.object({ text, share: v.optional(number), mono: flag }))),
});
const sheet = v.object({
  kind: v.literal("sheet"),
  fields: v.array(v.object({ name: text, type: text, numeric: v.boolean() })),
  rows: v.array(v.array(v.nullable(text))),
});
const chart = v.object({ kind: v.literal("chart") });
const advice = v.object({
  kind: v.literal("advice"),
  title: text,
  detail: text,
  fix: text,
  where: text,
  code: text,
  line: v.optional(line),
});
const replay = v.object({
  kind: v.literal("replay"),
  views: v.array(text),
  moments: v.pipe(v.array(v.tuple([number, text])), v.nonEmpty()),
});
const leaves = [drawing, grid, note, table, sheet, chart, advice, replay] as const;
const columns = v.object({
  kind: v.literal("columns"),
  columns: v.array(v.object({ title: text, blocks: v.array(v.variant("kind", leaves)) })),
});
const block = v.variant("kind", [...leaves, columns]);
const view = v.object({
  id: text,
  title: text,
  blocks: v.array(block),
  caption: text,
  badge: v.optional(text),
});

const scene = v.object({
  version: v.literal(VERSION),
  status,
  title: text,
  facts: v.array(text),
  hints: number,
  progress: v.nullable(number),
  expanded: v.boolean(),
  view: v.nullable(text),
  page: v.nullable(text),
  pages: v.array(v.object({ id: text, label: text, note: text, status, views: text })),
  shared: text,
});

export type Scene = v.InferOutput<typeof scene>;
export type View = v.InferOutput<typeof view>;
export type Block = v.InferOutput<typeof block>;
export type Line = v.InferOutput<typeof line>;
export type Shape = v.InferOutput<typeof shape>;
export type Mark = v.InferOutput<typeof mark>;
export type Box = v.InferOutput<typeof box>;
export type Row = v.InferOutput<typeof row>;
export type BlockOf<Kind> = Extract<Block, { kind: Kind }>;

export const DAMAGED = "This card's saved data is damaged. Run the cell again to redraw it.";
const TOO_NEW = "This card was saved by a newer Emberglass. Upgrade, or run the cell again.";

/** The scene, or a sentence that says why there is none. */
export function readScene(data: unknown): Scene | string {
  const result = v.safeParse(scene, data, { abortEarly: true });
  if (result.success) return result.output;
  return v.is(v.object({ version: v.pipe(number, v.minValue(VERSION + 1)) }), data) ? TOO_NEW : DAMAGED;
}

/** The packed views, or null if they are damaged. */
export function readViews(packed: string): View[] | null {
  const result = v.safeParse(v.pipe(text, v.parseJson(), v.array(view)), packed, { abortEarly: true });
  return result.success ? result.output : null;
}
