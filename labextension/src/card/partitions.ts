const COLOURS = 8;

/** The colour that this partition has in every view, and in the side panel. */
export function partitionColour(partition: number): string {
  return `var(--eg-p${Math.abs(Math.trunc(partition)) % COLOURS})`;
}
