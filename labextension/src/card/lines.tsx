/** Lets the parts of a card and the lines of its cell highlight each other. */
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";

import type { Line } from "./scene";

export interface CellSource {
  /** Where the line is now: the cell may have been edited since it ran. */
  locate(line: Line): number | null;
  highlight(line: number | null): void;
  /** Reports the line under the pointer. Returns the function that stops it. */
  watch(listener: (line: number | null) => void): () => void;
}

interface Links {
  isLit(line: Line | undefined): boolean;
  point(line: Line | undefined): void;
}

const Context = createContext<Links>({ isLit: () => false, point: () => undefined });

export function LineLinks({ source, children }: { source?: CellSource; children: ComponentChildren }) {
  const [lit, setLit] = useState<number | null>(null);
  useEffect(() => source?.watch(setLit), [source]);
  const links = useMemo<Links>(() => {
    const locate = (line: Line | undefined) => (!line ? null : source ? source.locate(line) : line.number);
    return {
      isLit: (line) => lit !== null && locate(line) === lit,
      point: (line) => {
        setLit(locate(line));
        source?.highlight(locate(line));
      },
    };
  }, [source, lit]);
  return <Context.Provider value={links}>{children}</Context.Provider>;
}

export const useLinks = () => useContext(Context);

/** Attributes for an element that stands for a line of the cell. */
export function useLineAttributes(line: Line | undefined) {
  const links = useLinks();
  return {
    "data-lit": links.isLit(line) || undefined,
    onPointerEnter: () => links.point(line),
    onPointerLeave: () => links.point(undefined),
  };
}
