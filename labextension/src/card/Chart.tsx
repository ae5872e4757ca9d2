import { useState } from "preact/hooks";

import type { BlockOf, View } from "./scene";
import { sortedBy } from "./Sheet";

const KINDS = ["bars", "line", "points"];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [760, 290, 64, 16, 12, 66];
const MAX_BARS = 60;
const COUNT = -1; // in place of a column

interface Point {
  label: string;
  x: number;
  y: number;
}

const numberOf = (cell: string | null | undefined) => (cell ? Number(cell) : NaN);
const written = (value: number) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

/** Round numbers that span the values. */
function ticks(low: number, high: number): number[] {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.min(Math.max(Math.ceil(high / step) - first + 1, 2), 12) || 2;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/** Bars and lines add up the rows that share a label. Rows with no number are left out. */
function pointsOf(sheet: BlockOf<"sheet">, kind: string, across: number, up: number): Point[] {
  const points: Point[] = [];
  const byLabel = new Map<string | null, Point>();
  const places = new Map<string | null, number>();
  for (const row of kind === "line" ? sortedBy(sheet, across) : sheet.rows) {
    const [cell, y] = [row[across] ?? null, up === COUNT ? 1 : numberOf(row[up])];
    const measured = kind !== "bars" && sheet.fields[across].numeric;
    const x = measured ? numberOf(cell) : (places.get(cell) ?? places.size);
    if (!Number.isFinite(x) || !Number.isFinite(y)) continue;
    places.set(cell, x);
    const earlier = kind === "points" && up !== COUNT ? undefined : byLabel.get(cell);
    if (earlier) earlier.y += y;
    else byLabel.set(cell, points[points.push({ label: cell ?? "NULL", x, y }) - 1]);
  }
  return points;
}

export function Chart({ views }: { views: View[] }) {
  const sheet = views.flatMap((view) => view.blocks).find((block) => block.kind === "sheet");
  return sheet?.fields.length ? <SheetChart sheet={sheet} /> : null;
}

function SheetChart({ sheet }: { sheet: BlockOf<"sheet"> }) {
  const { fields } = sheet;
  const numeric = fields.flatMap((field, column) => (field.numeric ? [column] : []));
  const firstLabel = Math.max(
    fields.findIndex((field) => !field.numeric),
    0,
  );
  const [kind, setKind] = useState(0);
  const [across, setAcross] = useState(firstLabel);
  const [up, setUp] = useState(numeric.filter((column) => column !== firstLabel).at(-1) ?? COUNT);
  const all = pointsOf(sheet, KINDS[kind], across, up);
  const points = KINDS[kind] === "bars" ? all.slice(0, MAX_BARS) : all;
  const summed =
    up !== COUNT &&
    KINDS[kind] !== "points" &&
    new Set(sheet.rows.map((row) => row[across])).size < sheet.rows.length;
  const quantity = up === COUNT ? "number of rows" : summed ? `sum of ${fields[up].name}` : fields[up].name;
  const title = `${quantity}, by ${fields[across].name}${all.length > points.length ? ` (the first ${MAX_BARS} of ${all.length})` : ""}`;
  const named = (columns: number[]) => columns.map((column): Choice => [column, fields[column].name]);
  return (
    <div class="eg-chart">
      <p>
        <Picker label="Draw" value={kind} choices={[...KINDS.entries()]} onPick={setKind} />
        <Picker
          label="of"
          value={up}
          choices={[...named(numeric), [COUNT, "number of rows"]]}
          onPick={setUp}
        />
        <Picker label="by" value={across} choices={named([...fields.keys()])} onPick={setAcross} />
      </p>
      <p class="eg-heading">{points.length ? title : "These columns have no numbers to draw."}</p>
      {points.length > 0 && (
        <Plot
          points={points}
          kind={KINDS[kind]}
          measured={kind > 0 && fields[across].numeric}
          title={title}
        />
      )}
    </div>
  );
}

type Choice = [number, string];

function Picker(props: { label: string; value: number; choices: Choice[]; onPick(value: number): void }) {
  return (
    <label>
      {props.label}{" "}
      <select value={props.value} onChange={(event) => props.onPick(Number(event.currentTarget.value))}>
        {props.choices.map(([value, text]) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    </label>
  );
}

function Plot({
  points,
  kind,
  measured,
  title,
}: {
  points: Point[];
  kind: string;
  measured: boolean;
  title: string;
}) {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const withZero = kind === "bars" ? [0, ...ys] : ys;
  const levels = ticks(Math.min(...withZero), Math.max(...withZero));
  const slots = Math.max(...xs) + 1;
  const marks = measured ? ticks(Math.min(...xs), Math.max(...xs)) : [-0.5, slots - 0.5];
  const scale = (range: number[], from: number, to: number) => (value: number) =>
    from + ((value - range[0]) / (range[range.length - 1] - range[0])) * (to - from);
  const [x, y] = [scale(marks, LEFT, WIDTH - RIGHT), scale(levels, HEIGHT - BOTTOM, TOP)];
  const names = [...new Map(points.map((point) => [point.x, point.label]))];
  const labels = measured
    ? marks.map((mark): Choice => [mark, written(mark)])
    : names.filter((_, i) => i % Math.ceil(names.length / 30) === 0);
  const slanted = labels.some(([, text]) => text.length * 7.5 > (WIDTH - LEFT) / labels.length);
  const width = Math.min((x(1) - x(0)) * 0.75, 90);
  return (
    <svg viewBox={`0 0 ${WIDTH} ${HEIGHT - (slanted ? 0 : 40)}`} role="img" aria-label={title}>
      {levels.map((level) => (
        <g>
          <line x1={LEFT} x2={WIDTH - RIGHT} y1={y(level)} y2={y(level)} />
          <text x={LEFT - 6} y={y(level) + 4} text-anchor="end">
            {level.toLocaleString(
              "en",
              Math.abs(level) < 1e6
                ? { maximumSignificantDigits: 6 }
                : { notation: "compact", maximumSignificantDigits: 4 },
            )}
          </text>
        </g>
      ))}
      {labels.map(([at, text]) => (
        <text
          transform={`translate(${x(at)} ${HEIGHT - BOTTOM + 16}) rotate(${slanted ? -30 : 0})`}
          text-anchor={slanted ? "end" : "middle"}
        >
          {slanted && text.length > 15 ? `${text.slice(0, 14)}…` : text}
        </text>
      ))}
      {kind === "line" && (
        <polyline points={points.map((point) => `${x(point.x)},${y(point.y)}`).join(" ")} />
      )}
      {points.map((point) => {
        const tip = <title>{`${point.label}: ${written(point.y)}`}</title>;
        return kind === "bars" ? (
          <rect
            x={x(point.x) - width / 2}
            width={width}
            y={y(Math.max(point.y, 0))}
            height={Math.abs(y(point.y) - y(0))}
          >
            {tip}
          </rect>
        ) : (
          <circle cx={x(point.x)} cy={y(point.y)} r={3}>
            {tip}
          </circle>
        );
      })}
    </svg>
  );
}
