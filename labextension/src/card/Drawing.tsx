import { useMemo, useState } from "preact/hooks";

import { useLinks } from "./lines";
import { moveByKey, Prose } from "./parts";
import type { BlockOf, Mark, Shape } from "./scene";

// Drawings are laid out for this font size, and grow with the card's own.
const FONT_SIZE = 13;
const SMALLEST_SCALE = 0.8;

const colour = (name: string | undefined) => (name ? `var(--eg-${name})` : "none");

function paintShape(shape: Shape) {
  if ("text" in shape) {
    const [x, y, size] = shape.at;
    return (
      <text
        x={x}
        y={y}
        dy=".35em"
        class={shape.mono ? "eg-mono" : undefined}
        font-size={size}
        font-weight={shape.bold ? 600 : undefined}
        text-anchor={shape.anchor}
        fill={colour(shape.fill ?? "ink")}
      >
        {shape.text}
      </text>
    );
  }
  const paint = {
    fill: colour(shape.fill),
    stroke: colour(shape.stroke),
    "fill-opacity": shape.alpha,
    "stroke-width": shape.weight,
    "stroke-dasharray": shape.dashed ? "4 3" : undefined,
  };
  if ("d" in shape) return <path d={shape.d} {...paint} />;
  const [x, y, width, height, radius] = shape.box;
  return <rect x={x} y={y} width={width} height={height} rx={radius} {...paint} />;
}

function phase({ span }: Mark, time: number | undefined) {
  if (time === undefined || !span) return undefined;
  return time < span[0] ? "before" : time < span[1] ? "during" : "after";
}

interface Props {
  drawing: BlockOf<"drawing">;
  /** Show the job as it was this many seconds in. */
  time?: number;
  /** Leave out the legend, and say nothing until something is pointed at. */
  bare?: boolean;
}

export function Drawing({ drawing, time, bare }: Props) {
  const { marks, legend, clock } = drawing;
  const [width, height] = drawing.size;
  const [active, setActive] = useState(-1);
  const links = useLinks();
  const painted = useMemo(() => marks.map((mark) => mark.shapes.map(paintShape)), [marks]);
  const stops = marks.flatMap((mark, index) => (mark.tip ? [index] : []));
  const tip = active < 0 ? undefined : marks.at(active)?.tip;

  const point = (index: number) => {
    setActive(index);
    links.point(marks[index]?.line);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const stop = moveByKey(event, stops.indexOf(active), stops.length);
    if (stop === null) return;
    point(stops[stop]);
    const group = (event.currentTarget as Element).querySelectorAll("g")[stops[stop]];
    group.scrollIntoView({ block: "nearest", inline: "nearest" });
  };

  return (
    <figure class="eg-drawing" data-bare={bare || undefined}>
      <div
        class="eg-scroll"
        role="group"
        aria-label={`${drawing.label}. The arrow keys read out each part.`}
        tabIndex={stops.length ? 0 : undefined}
        onKeyDown={onKeyDown}
        onBlur={() => point(-1)}
      >
        <svg
          viewBox={`0 0 ${width} ${height}`}
          style={{
            maxWidth: `${width / FONT_SIZE}em`,
            minWidth: `${(width / FONT_SIZE) * SMALLEST_SCALE}em`,
          }}
        >
          {marks.map((mark, index) => (
            <g
              data-tip={mark.tip ? "" : undefined}
              data-lit={index === active || links.isLit(mark.line) || undefined}
              data-phase={phase(mark, time)}
              onPointerEnter={mark.tip ? () => point(index) : undefined}
              onPointerLeave={mark.tip ? () => point(-1) : undefined}
            >
              {painted[index]}
            </g>
          ))}
          {clock && time !== undefined && <Playhead clock={clock} time={time} />}
        </svg>
      </div>
      <figcaption>
        {!bare && (
          <span class="eg-legend" data-covered={tip ? "" : undefined}>
            {legend.map((key) => (
              <span>
                <svg viewBox="0 0 24 14">{key.swatch.map(paintShape)}</svg> {key.text}
              </span>
            ))}
            {!legend.length && stops.length > 0 && (drawing.prompt ?? "Point at a part for its numbers.")}
          </span>
        )}
        <span class="eg-readout" aria-live="polite">
          {tip && <Prose text={tip} />}
        </span>
      </figcaption>
    </figure>
  );
}

function Playhead({ clock: [left, right, top, bottom, seconds], time }: { clock: number[]; time: number }) {
  const x = left + (right - left) * Math.min(1, time / (seconds || 1));
  return (
    <>
      <rect class="eg-future" x={x} y={top} width={Math.max(0, right + 2 - x)} height={bottom - top} />
      <path class="eg-playhead" d={`M${x} ${top}V${bottom + 4}`} />
    </>
  );
}
