import { useMemo, useState } from "preact/hooks";

import type { BlockOf } from "./scene";

type Cell = string | null;
const [FIRST_ROWS, FIRST_CELLS] = [100, 2000]; // a browser is slow to lay out a large table

/** NULL comes first, as in Spark. Whole numbers are compared exactly, however long they are. */
function compare(a: Cell, b: Cell, numeric: boolean): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null);
  if (numeric && (a === "NaN" || b === "NaN")) return Number(a === "NaN") - Number(b === "NaN");
  const read = (text: string) => (!numeric ? text : /^-?\d+$/.test(text) ? BigInt(text) : Number(text));
  const [left, right] = [read(a), read(b)];
  return left < right ? -1 : left > right ? 1 : 0;
}

export function sortedBy(sheet: BlockOf<"sheet">, column: number, direction = 1): Cell[][] {
  const { numeric } = sheet.fields[column];
  return [...sheet.rows].sort((a, b) => direction * compare(a[column] ?? null, b[column] ?? null, numeric));
}

export function Sheet({ sheet }: { sheet: BlockOf<"sheet"> }) {
  const [sort, setSort] = useState<{ column: number; direction: number } | null>(null);
  const [limit, setLimit] = useState(Math.min(FIRST_ROWS, Math.ceil(FIRST_CELLS / sheet.fields.length)));
  const rows = useMemo(
    () => (sort ? sortedBy(sheet, sort.column, sort.direction) : sheet.rows),
    [sheet, sort],
  );
  const directionOf = (column: number) => (sort?.column === column ? sort.direction : 0);
  // Ascending, descending, and back to the query's own order.
  const cycle = (column: number) =>
    setSort(directionOf(column) < 0 ? null : { column, direction: directionOf(column) ? -1 : 1 });
  return (
    <div class="eg-sheet" tabIndex={0} role="group" aria-label="Rows">
      <table>
        <thead>
          <tr>
            {sheet.fields.map((field, column) => (
              <th
                scope="col"
                data-numeric={field.numeric || undefined}
                aria-sort={(["descending", "none", "ascending"] as const)[directionOf(column) + 1]}
              >
                <button onClick={() => cycle(column)} title="Sort by this column">
                  {field.name} <span aria-hidden="true">{["▼", "↕", "▲"][directionOf(column) + 1]}</span>
                  <small>{field.type}</small>
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row) => (
            <tr>
              {sheet.fields.map((field, column) => (
                <td data-numeric={field.numeric || undefined} data-null={row[column] === null || undefined}>
                  {row[column] ?? "NULL"}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button class="eg-more-rows" onClick={() => setLimit(rows.length)}>
          Show the other {(rows.length - limit).toLocaleString("en")}
        </button>
      )}
    </div>
  );
}
