import { useEffect, useState } from "preact/hooks";

import { Drawing } from "./Drawing";
import { Icon, Prose } from "./parts";
import type { BlockOf, View } from "./scene";

// A job of 10 ms and one of 10 minutes should both be watchable, so time passes by events, not by the clock.
const SECONDS_PER_MOMENT = 1.1;
const LONGEST_SECONDS = 30;

export function Replay({
  replay: { moments, views: names },
  views,
}: {
  replay: BlockOf<"replay">;
  views: View[];
}) {
  const last = moments.length - 1;
  const [wanted, setPosition] = useState(0);
  const [started, setStarted] = useState(false);
  const position = Math.min(wanted, last);
  const playing = started && position < last;

  useEffect(() => {
    if (!playing) return;
    const rate = Math.max(1 / SECONDS_PER_MOMENT, last / LONGEST_SECONDS) / 1000;
    let previous = performance.now();
    let frame = requestAnimationFrame(function advance(now) {
      const elapsed = Math.min(Math.max(0, now - previous), 200);
      previous = now;
      setPosition((current) => current + elapsed * rate);
      frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, last]);

  const index = Math.floor(position);
  const [from, sentence] = moments[index];
  const time = from + (moments[Math.min(index + 1, last)][0] - from) * (position - index);
  const goTo = (target: number) => {
    setStarted(false);
    setPosition(Math.min(last, Math.max(0, target)));
  };
  const toggle = () => {
    if (position === last) setPosition(0);
    setStarted(!playing);
  };
  const drawings = views
    .filter((view) => names.includes(view.id))
    .flatMap((view) => view.blocks.filter((block) => block.kind === "drawing"));

  return (
    <div class="eg-replay">
      <div class="eg-controls">
        <button class="eg-play" onClick={toggle}>
          <Icon name={playing ? "pause" : "play"} /> {playing ? "Pause" : "Play"}
        </button>
        <button aria-label="Step back" title="Step back" onClick={() => goTo(Math.ceil(position) - 1)}>
          <Icon name="back" />
        </button>
        <button aria-label="Step forward" title="Step forward" onClick={() => goTo(index + 1)}>
          <Icon name="forward" />
        </button>
        <input
          type="range"
          aria-label="Event"
          aria-valuetext={sentence}
          min={0}
          max={last}
          value={index}
          onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
        />
        <span class="eg-clock">
          {index + 1} of {last + 1} · {time < 1 ? `${(time * 1000).toFixed(1)} ms` : `${time.toFixed(2)} s`}
        </span>
      </div>
      <p class="eg-narration" aria-live={playing ? "off" : "polite"}>
        <Prose text={sentence} />
      </p>
      {drawings.map((drawing) => (
        <Drawing drawing={drawing} time={time} bare />
      ))}
    </div>
  );
}
