/** Follows one record back to what it was made from, and on to what it became. */
import type { Row } from "./scene";

export interface Trail {
  selected: number;
  lit: Set<number>;
  /** From an input to the record that was made from it. */
  links: [number, number][];
  /** By row: why the trail ends there. */
  stops: Map<number, string>;
  /** How many records, one step away, it was made from and went into. */
  sources: number;
  results: number;
}

export class Records {
  /** By row and box: the number of the box's first record. */
  readonly firsts: number[][];
  readonly texts: string[] = [];
  private readonly rowOf: number[] = [];
  private readonly origins: (number[] | null)[] = [];
  private readonly products = new Map<number, number[]>();

  constructor(private readonly rows: Row[]) {
    this.firsts = rows.map((row, index) =>
      row.boxes.map((box) => {
        const first = this.texts.length;
        box.records.forEach((text, position) => this.add(text, index, box.origins[position] ?? null));
        return first;
      }),
    );
  }

  private add(text: string, row: number, origins: number[] | null): void {
    const record = this.texts.push(text) - 1;
    this.rowOf.push(row);
    this.origins.push(origins);
    for (const origin of origins ?? []) {
      const products = this.products.get(origin);
      if (products) products.push(record);
      else this.products.set(origin, [record]);
    }
  }

  follow(selected: number): Trail {
    const links: [number, number][] = [];
    // A set's iterator also visits what is added on the way.
    const back = new Set([selected]);
    for (const record of back) {
      for (const origin of this.origins[record] ?? []) {
        back.add(origin);
        links.push([origin, record]);
      }
    }
    const forward = new Set([selected]);
    for (const record of forward) {
      for (const product of this.products.get(record) ?? []) {
        forward.add(product);
        links.push([record, product]);
      }
    }
    return {
      selected,
      lit: new Set([...back, ...forward]),
      links,
      stops: this.stops(back, forward),
      sources: this.origins[selected]?.length ?? 0,
      results: this.products.get(selected)?.length ?? 0,
    };
  }

  private stops(back: Set<number>, forward: Set<number>): Map<number, string> {
    const hiding = (records: number[]) =>
      new Set(records.filter((record) => this.origins[record] === null).map((record) => this.rowOf[record]));
    const opaque = hiding(this.texts.map((_, record) => record));
    const blocked = hiding([...back]);
    const reached = new Set([...forward].map((record) => this.rowOf[record]));
    const stops = new Map<number, string>();
    this.rows.forEach((row, index) => {
      const next = !reached.has(index) && row.parents.some((parent) => reached.has(parent));
      if (blocked.has(index) && row.boxes.some((box) => box.flag?.startsWith("from cache"))) {
        stops.set(index, "The trail stops here: these records came from the cache.");
      } else if (blocked.has(index) || (next && opaque.has(index))) {
        stops.set(
          index,
          `The trail stops here: \`${row.title}\` does not show which input made which output.`,
        );
      } else if (next && row.whole) {
        stops.set(index, `The trail ends here: \`${row.title}\` made nothing from it.`);
      }
    });
    return stops;
  }
}
