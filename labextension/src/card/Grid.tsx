import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { Drawing } from "./Drawing";
import { useLineAttributes } from "./lines";
import { partitionColour } from "./partitions";
import { Meter, moveByKey, Prose } from "./parts";
import type { BlockOf, Box, Row } from "./scene";
import { Records, type Trail } from "./trail";
import { count } from "./wording";

const MAX_REVEALED = 12; // records on the trail that a box shows beyond its first ones
const MAX_THREADS = 150;

function describe({ sources, results }: Trail): string {
  const parts = [];
  if (sources) parts.push(`was made from ${count(sources, "record")}`);
  if (results) parts.push(`went into ${count(results, "record")}`);
  return `${parts.join(" and ") || "has no trail"}.`;
}

interface Context {
  shown: number;
  trail: Trail | null;
  /** The record that the Tab key reaches, or null if records cannot be followed. */
  tabStop: number | null;
  onSelect(record: number): void;
}

export function Grid({ grid }: { grid: BlockOf<"grid"> }) {
  const root = useRef<HTMLDivElement>(null);
  const records = useMemo(() => new Records(grid.rows), [grid.rows]);
  const [selected, setSelected] = useState<number | null>(null);
  const [openRows, setOpenRows] = useState<number[]>([]);
  const trail = useMemo(() => (selected === null ? null : records.follow(selected)), [records, selected]);
  const context: Context = {
    shown: grid.shown,
    trail,
    tabStop: grid.trail ? (selected ?? 0) : null,
    onSelect: (record) => setSelected(record === selected ? null : record),
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") setSelected(null);
    const buttons = [...(root.current?.querySelectorAll<HTMLElement>("button.eg-record") ?? [])];
    const from = buttons.indexOf(event.target as HTMLElement);
    const to = from < 0 ? null : moveByKey(event, from, buttons.length);
    if (to !== null) buttons[to].focus();
  };
  const toggleRow = (index: number) =>
    setOpenRows(openRows.includes(index) ? openRows.filter((row) => row !== index) : [...openRows, index]);

  return (
    <div class="eg-grid" ref={root} data-tracing={trail ? "" : undefined} onKeyDown={onKeyDown}>
      {grid.trail && (
        <p class="eg-trail-note" aria-live="polite">
          {trail ? (
            <>
              <code>{records.texts[trail.selected]}</code>
              <span>{describe(trail)}</span>
              <button onClick={() => setSelected(null)}>Clear</button>
            </>
          ) : (
            "Click a record to see where it came from and what it became."
          )}
        </p>
      )}
      {grid.rows.map((row, index) => (
        <StepRow
          row={row}
          firsts={records.firsts[index]}
          stop={trail?.stops.get(index)}
          open={openRows.includes(index)}
          onToggle={() => toggleRow(index)}
          context={context}
        />
      ))}
      {trail && trail.links.length <= MAX_THREADS && <Threads trail={trail} layout={openRows} />}
    </div>
  );
}

interface Opening {
  open: boolean;
  onToggle(): void;
  context: Context;
}

function StepRow({ row, firsts, stop, ...opening }: { row: Row; firsts: number[]; stop?: string } & Opening) {
  const columns = row.boxes.length <= 6 ? row.boxes.length : row.boxes.length % 5 ? 4 : 5;
  return (
    <>
      {row.divider && (
        <p class="eg-divider">
          <span>{row.divider}</span>
        </p>
      )}
      <div class="eg-row" role="group" aria-label={row.title}>
        <div class="eg-step" {...useLineAttributes(row.line)}>
          <code class="eg-operation">{row.title}</code>
          {row.variable && <code class="eg-variable">{row.variable}</code>}
          <span class="eg-notes">
            {row.notes.map((note) => (
              <span>{note}</span>
            ))}
          </span>
        </div>
        <div class="eg-partitions">
          {row.message && <p class="eg-message">{row.message}</p>}
          {row.sizes && <Drawing drawing={row.sizes} bare />}
          {stop && (
            <p class="eg-stop">
              <Prose text={stop} />
            </p>
          )}
          {row.boxes.length > 0 && (
            <div class="eg-boxes" style={{ "--eg-columns": String(columns) }}>
              {row.boxes.map((box, index) => (
                <PartitionBox box={box} first={firsts[index]} {...opening} />
              ))}
            </div>
          )}
        </div>
      </div>
    </>
  );
}

function PartitionBox({ box, first, open, onToggle, context }: { box: Box; first: number } & Opening) {
  const { shown, trail, tabStop, onSelect } = context;
  const positions = box.records.map((_, position) => position);
  const litLater = positions.filter((position) => position >= shown && trail?.lit.has(first + position));
  const visible = open ? positions : [...positions.slice(0, shown), ...litLater.slice(0, MAX_REVEALED)];
  const unseen = (box.count ?? box.records.length) - visible.length;
  const unseenLit = open ? 0 : litLater.length - MAX_REVEALED;
  const more = `+${unseen.toLocaleString("en")} more${unseenLit > 0 ? `, ${unseenLit} on the trail` : ""}`;
  return (
    <div class="eg-box" data-tone={box.tone} style={{ "--eg-partition": partitionColour(box.partition) }}>
      <div class="eg-box-head">
        <span class="eg-number" title={`Partition ${box.partition}`}>
          P{box.partition}
        </span>
        <span class="eg-count">{box.label}</span>
        {box.flag && <span class="eg-flag">{box.flag}</span>}
      </div>
      {box.share !== undefined && <Meter share={box.share} />}
      {box.records.length > 0 && (
        <div class="eg-records">
          {visible.map((position) => {
            const [record, text] = [first + position, box.records[position]];
            return tabStop === null ? (
              <code class="eg-record" title={text}>
                {text}
              </code>
            ) : (
              <button
                key={record}
                class="eg-record"
                title={text}
                data-record={record}
                data-on-trail={trail?.lit.has(record) || undefined}
                aria-pressed={record === trail?.selected}
                tabIndex={record === tabStop ? 0 : -1}
                onClick={() => onSelect(record)}
              >
                {text}
              </button>
            );
          })}
          {box.records.length > shown && (open || unseen > 0) ? (
            <button class="eg-more" onClick={onToggle}>
              {open ? "fewer" : more}
            </button>
          ) : (
            unseen > 0 && <span class="eg-more">{more}</span>
          )}
        </div>
      )}
    </div>
  );
}

/** Curves between the records of a trail, wherever the browser has put them. */
function Threads({ trail, layout }: { trail: Trail; layout: unknown }) {
  const svg = useRef<SVGSVGElement>(null);
  const [path, setPath] = useState("");
  useLayoutEffect(() => {
    const grid = svg.current?.parentElement;
    if (!grid) return;
    const draw = () => {
      const origin = grid.getBoundingClientRect();
      const lit = [...grid.querySelectorAll<HTMLElement>("[data-on-trail]")];
      const places = new Map(lit.map((node) => [Number(node.dataset.record), node.getBoundingClientRect()]));
      const curves = trail.links.map(([from, to]) => {
        const [a, b] = [places.get(from), places.get(to)];
        if (!a || !b) return "";
        const [x0, y0] = [a.left + a.width / 2 - origin.left, a.bottom - origin.top];
        const [x1, y1] = [b.left + b.width / 2 - origin.left, b.top - origin.top];
        return `M${x0} ${y0}C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
      });
      setPath(curves.join(""));
    };
    draw();
    const observer = new ResizeObserver(draw);
    observer.observe(grid);
    return () => observer.disconnect();
  }, [trail, layout]);
  return (
    <svg class="eg-threads" ref={svg} aria-hidden="true">
      <path d={path} />
    </svg>
  );
}
