/** Small pieces that several blocks share. */

/** Text in which `backticks` set code apart. */
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Meter({ share }: { share: number }) {
  return (
    <span class="eg-meter">
      <span style={{ width: `${Math.min(1, Math.max(0, share)) * 100}%` }} />
    </span>
  );
}

const ICONS = {
  chevron: "M6 3.5 10.5 8 6 12.5",
  // Not a tick, which a student would take to mean that the answer is right.
  succeeded: "M8 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7",
  failed: "M4 4l8 8M12 4l-8 8",
  cancelled: "M4 4h8v8H4z",
  running: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  plan: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 3.5v9M12 3.5v9L6 8z",
  forward: "M12 3.5v9M4 3.5v9L10 8z",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="eg-icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

/** The index that an arrow, Home or End key moves to. The notebook never sees a key that is used here. */
export function moveByKey(event: KeyboardEvent, index: number, length: number): number | null {
  const moves: Record<string, number | undefined> = {
    ArrowRight: index + 1,
    ArrowDown: index + 1,
    ArrowLeft: index - 1,
    ArrowUp: index - 1,
    Home: 0,
    End: length - 1,
  };
  const target = moves[event.key];
  if (target === undefined || !length || event.altKey || event.ctrlKey || event.metaKey) return null;
  event.preventDefault();
  event.stopPropagation();
  return Math.min(length - 1, Math.max(0, target));
}
