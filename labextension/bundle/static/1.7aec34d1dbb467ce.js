"use strict";(self.rspackChunkemberglass=self.rspackChunkemberglass||[]).push([[1],{31(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* Notes, tables, hints and columns. */
.eg-scroll {
  overflow-x: auto;

  /* A shadow shows at whichever side has more to scroll to. */
  background:
    linear-gradient(to right, var(--eg-paper) 50%, transparent) left / 3em 100% no-repeat local,
    linear-gradient(to left, var(--eg-paper) 50%, transparent) right / 3em 100% no-repeat local,
    linear-gradient(to right, var(--eg-line), transparent) left / 1em calc(100% - 4px) no-repeat,
    linear-gradient(to left, var(--eg-line), transparent) right / 1em calc(100% - 4px) no-repeat;
}

.eg-heading {
  font-weight: 600;
}

.eg-note[data-tone="quiet"] {
  color: var(--eg-muted);
}

.eg-note[data-tone="bad"] {
  padding: 0.4em 0.8em;
  border-left: 3px solid var(--eg-bad);
  background: color-mix(in srgb, var(--eg-bad) 10%, var(--eg-paper));
  overflow-wrap: anywhere;
}

.eg-meter {
  display: block;
  height: 3px;
}

.eg-meter > span {
  display: block;
  height: 100%;
  background: var(--eg-partition, var(--eg-muted));
}

.eg-table {
  width: 100%;
  border-collapse: collapse;
}

.eg-table :is(th, td) {
  padding: 0.3em 1.2em 0.3em 0;
  text-align: left;
  white-space: nowrap;
}

.eg-table td {
  border-top: 1px solid color-mix(in srgb, var(--eg-line) 50%, transparent);
}

.eg-table td[data-metered] {
  width: 36%;
}

.eg-table td[data-metered] > span {
  display: inline-block;
  min-width: 6em;
  vertical-align: middle;
}

.eg-table td[data-metered] > .eg-meter {
  width: calc(100% - 7em);
  height: 0.7em;
  opacity: 0.6;
}

.eg-advice {
  display: grid;
  gap: 0.3em;
  padding: 0.6em 0.9em;
  border-left: 3px solid var(--eg-p1);
  border-radius: 0 0.4em 0.4em 0;
  background: var(--eg-panel);
  overflow-wrap: anywhere;
}

.eg-advice[data-lit] {
  background: var(--eg-glow);
}

.eg-source {
  color: var(--eg-muted);
}

.eg-source > span {
  margin-right: 0.5em;
}

.eg-columns {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(25em, 100%), 1fr));
  gap: 1.2em;
}

.eg-columns > div {
  display: flex;
  flex-direction: column;
  gap: 0.6em;
}

/* A DAG is too wide to share the row. */
[data-view="dag"] > .eg-columns {
  grid-template-columns: repeat(auto-fit, minmax(min(32em, 100%), 1fr));
}

.eg-column-title {
  padding-bottom: 0.2em;
  border-bottom: 2px solid var(--eg-line);
  font-weight: 600;
}
`,""]),r.d(a,{},{A:i})},33(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* Drawings, and the replay that plays them. */
.eg-drawing > .eg-scroll > svg {
  display: block;
  width: 100%;
}

.eg-drawing .eg-mono {
  font-family: var(--eg-mono);
}

.eg-drawing g:not([data-tip]) {
  pointer-events: none;
}

.eg-drawing g[data-lit] > rect:first-child {
  fill: var(--eg-glow);
  fill-opacity: 1;
}

.eg-drawing g[data-lit] > rect:not([stroke="none"]) {
  stroke: var(--eg-accent);
  stroke-width: 2;
}

.eg-drawing g[data-lit] > path:not([fill="none"]) {
  fill-opacity: 0.9;
}

/* The readout takes the legend's place, so that pointing moves nothing. */
.eg-drawing > figcaption {
  display: grid;
  margin-top: 0.5em;
}

.eg-drawing > figcaption > * {
  grid-area: 1 / 1;
}

.eg-drawing[data-bare] {
  position: relative;
}

.eg-drawing[data-bare] > figcaption {
  position: absolute;
  z-index: 3;
  margin: 0;
  pointer-events: none;
}

.eg-drawing[data-bare] .eg-readout:not(:empty) {
  padding: 0.1em 0.6em;
  border-radius: 0.3em;
  background: var(--eg-ink);
  color: var(--eg-paper);
}

.eg-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0.1em 1.3em;
  color: var(--eg-muted);
}

.eg-legend[data-covered] {
  visibility: hidden;
}

.eg-legend svg {
  width: 1.85em;
  vertical-align: -0.2em;
}

.eg-replay {
  display: flex;
  flex-direction: column;
  gap: 0.7em;
}

.eg-controls {
  display: flex;
  gap: 0.4em;
  align-items: center;
}

.eg-controls > button {
  flex: none;
  padding: 0.25em 0.6em;
  border: 1px solid var(--eg-line);
  border-radius: 0.4em;
}

.eg-controls > .eg-play {
  width: 6em;
  border-color: var(--eg-accent);
  background: var(--eg-accent);
  color: var(--eg-paper);
  font-weight: 600;
}

.eg-controls > input {
  flex: 1;
  min-width: 3em;
  margin: 0 0.5em;
  accent-color: var(--eg-accent);
}

.eg-clock {
  min-width: 11em;
  color: var(--eg-muted);
  text-align: right;
}

.eg-narration {
  font-size: 1.1em;
  font-weight: 600;
}

.eg-replay g[data-phase="before"] {
  opacity: 0.25;
}

.eg-replay g[data-phase="during"] > rect:first-child {
  fill-opacity: 0;
  stroke: var(--eg-accent);
  stroke-width: 2;
}

.eg-future {
  fill: var(--eg-paper);
  opacity: 0.88;
  pointer-events: none;
}

.eg-playhead {
  stroke: var(--eg-accent);
  stroke-width: 2;
}
`,""]),r.d(a,{},{A:i})},30(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* The card, its one line and its tabs. Sizes are in em, so that presentation mode enlarges everything. */
.eg-card {
  box-sizing: border-box;
  max-width: 84em;
  margin: 0.3em 0;
  border: 1px solid var(--eg-line);
  border-radius: 0.6em;
  background: var(--eg-paper);
  color: var(--eg-ink);
  font-family: var(--jp-ui-font-family, system-ui, sans-serif);
  font-size: max(var(--jp-ui-font-size1, 13px), var(--jp-code-font-size, 13px));
  font-variant-numeric: tabular-nums;
  line-height: 1.4;
  overflow: hidden;

  /* A wide drawing scrolls inside the card; it must not widen the notebook. */
  contain: inline-size;
}

.eg-card * {
  box-sizing: border-box;
}

.eg-card :where(p, figure) {
  margin: 0;
}

.eg-card :where(button) {
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}

.eg-card :where(code) {
  font-family: var(--eg-mono);
  font-size: 0.95em;
  line-height: inherit;
}

.eg-card :focus-visible {
  outline: 2px solid var(--eg-ink);
  outline-offset: -2px;
}

.eg-problem {
  padding: 0.5em 0.9em;
  color: var(--eg-muted);
}

.eg-icon {
  flex: none;
  width: 1.1em;
  height: 1.1em;
  vertical-align: -0.2em;
  fill: none;
  stroke: currentcolor;
  stroke-width: 2;
  stroke-linecap: round;
  stroke-linejoin: round;
}

.eg-icon[data-icon="succeeded"] {
  fill: currentcolor;
}

.eg-icon[data-icon="plan"] {
  stroke-dasharray: 1 3.3;
}

@media (prefers-reduced-motion: no-preference) {
  .eg-icon[data-icon="running"] {
    animation: eg-spin 0.9s linear infinite;
  }
}

@keyframes eg-spin {
  to {
    rotate: 1turn;
  }
}

.eg-header {
  position: relative;
  display: flex;
  align-items: center;
  background: var(--eg-panel);
}

.eg-card .eg-summary {
  display: flex;
  flex: 1;
  gap: 0.5em;
  align-items: baseline;
  min-width: 0;
  padding: 0.4em 0.7em;
  border-radius: 0.55em;
}

.eg-summary > .eg-icon {
  position: relative;
  top: 0.2em;
  color: var(--eg-muted);
}

.eg-summary:hover > .eg-icon {
  color: var(--eg-accent);
}

.eg-summary[aria-expanded="true"] > .eg-icon {
  rotate: 90deg;
}

.eg-title {
  flex: none;
  max-width: 55%;
  font-family: var(--eg-mono);
  font-weight: 600;
  overflow-wrap: anywhere;
}

.eg-facts,
.eg-status {
  color: var(--eg-muted);
}

.eg-card[data-status="running"] .eg-status {
  color: var(--eg-accent);
}

.eg-card[data-status="failed"] .eg-status {
  color: var(--eg-bad);
}

.eg-header progress {
  position: absolute;
  inset: auto 0 0;
  width: 100%;
  height: 3px;
  border: 0;
  background: none;
  appearance: none;
}

.eg-header progress::-webkit-progress-bar {
  background: none;
}

.eg-header progress::-webkit-progress-value {
  background: var(--eg-accent);
}

.eg-header progress::-moz-progress-bar {
  background: var(--eg-accent);
}

.eg-card .eg-hint-count,
.eg-badge {
  flex: none;
  margin: 0 0.6em;
  padding: 0.05em 0.7em;
  border-radius: 1em;
  background: color-mix(in srgb, var(--eg-p1) 24%, var(--eg-paper));
  color: var(--eg-ink);
  font-weight: 600;
}

.eg-badge {
  margin: 0 0 0 0.4em;
  padding: 0 0.45em;
}

.eg-tabs {
  display: flex;
  flex-wrap: wrap;
  padding: 0 0.4em;
  border-bottom: 1px solid var(--eg-line);
  background: var(--eg-panel);
}

.eg-tabs > button {
  margin-bottom: -1px;
  padding: 0.35em 0.8em 0.4em;
  border-bottom: 2px solid transparent;
  color: var(--eg-muted);
}

.eg-tabs > button:hover {
  color: var(--eg-ink);
}

.eg-tabs > [aria-selected="true"] {
  border-color: var(--eg-accent);
  color: var(--eg-ink);
  text-shadow: 0.03em 0 currentcolor;
}

.eg-view {
  display: flex;
  flex-direction: column;
  gap: 0.7em;
  padding: 0.8em 1em;
}

.eg-pages {
  display: flex;
  flex-wrap: wrap;
  gap: 0.4em;
}

.eg-pages > button {
  padding: 0.15em 0.8em;
  border: 1px solid var(--eg-line);
  border-radius: 1em;
}

.eg-pages span {
  color: var(--eg-muted);
}

.eg-pages .eg-icon {
  margin-right: 0.3em;
  color: var(--eg-bad);
}

.eg-pages > [aria-pressed="true"] {
  border-color: var(--eg-accent);
  background: var(--eg-glow);
  box-shadow: 0 0 0 1px var(--eg-accent);
}

.eg-caption {
  font-size: 1.05em;
}

.eg-caption:not(:first-child) {
  padding-top: 0.65em;
  border-top: 1px solid var(--eg-line);
}
`,""]),r.d(a,{},{A:i})},32(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* Rows of partitions, their records and the trail. */
.eg-grid {
  position: relative;
  display: flex;
  flex-direction: column;
  gap: 0.55em;
  container-type: inline-size;
}

.eg-row {
  display: grid;
  grid-template-columns: 11.5em minmax(0, 1fr);
  gap: 0.3em 0.6em;
}

@container (width < 46em) {
  .eg-row {
    grid-template-columns: minmax(0, 1fr);
  }
}

.eg-step {
  display: flex;
  flex-wrap: wrap;
  gap: 0 0.5em;
  align-self: start;
  align-items: baseline;
  margin-left: -0.4em;
  padding: 0.2em 0.4em;
  border-radius: 0.4em;
  overflow-wrap: anywhere;
}

.eg-step[data-lit] {
  background: var(--eg-glow);
  box-shadow: inset 0 0 0 1px var(--eg-accent);
}

.eg-card .eg-operation {
  font-size: 1em;
  font-weight: 600;
}

.eg-variable::before {
  content: "→ ";
  color: var(--eg-muted);
}

.eg-notes {
  display: flex;
  flex-wrap: wrap;
  gap: 0 1em;
  width: 100%;
  color: var(--eg-muted);
  font-size: 0.92em;
  overflow: hidden;
}

/* A dot between notes, which is clipped away at the start of a line. */
.eg-notes > span::before {
  content: "\xb7";
  display: inline-block;
  width: 1em;
  margin-left: -1em;
  text-align: center;
}

.eg-partitions {
  display: flex;
  flex-direction: column;
  gap: 0.3em;
}

.eg-boxes {
  display: grid;
  flex: 1;
  grid-template-columns: repeat(auto-fit, minmax(max(7em, 100% / var(--eg-columns) - 0.45em), 1fr));
  gap: 0.45em;
}

.eg-box {
  display: flex;
  flex-direction: column;
  border: 1px solid color-mix(in srgb, var(--eg-partition) 60%, var(--eg-paper));
  border-radius: 0.45em;
  background: var(--eg-tint);
  overflow: hidden;

  --eg-tint: color-mix(in srgb, var(--eg-partition) 8%, var(--eg-paper));
}

.eg-box > .eg-meter {
  order: 1;
  margin-top: auto;
}

.eg-box[data-tone="quiet"] {
  --eg-tint: var(--eg-paper);

  border-style: dashed;
  color: var(--eg-muted);
}

.eg-box[data-tone="warn"] {
  --eg-tone: var(--eg-warn);
}

.eg-box[data-tone="bad"] {
  --eg-tone: var(--eg-bad);
}

.eg-box[data-tone="good"] {
  --eg-tone: var(--eg-good);
}

.eg-box:is([data-tone="warn"], [data-tone="bad"]) {
  border-color: var(--eg-tone);
  box-shadow: 0 0 0 1px var(--eg-tone);
}

.eg-box:is([data-tone="warn"], [data-tone="bad"], [data-tone="good"]) :is(.eg-count, .eg-flag) {
  color: var(--eg-tone);
  font-weight: 600;
}

.eg-box-head {
  display: flex;
  flex-wrap: wrap;
  gap: 0 0.5em;
  align-items: baseline;
  padding: 0.25em 0.45em;
  font-size: 0.92em;
}

.eg-number {
  padding: 0 0.4em;
  border-radius: 0.3em;
  background: color-mix(in srgb, var(--eg-partition) 40%, var(--eg-paper));
  color: var(--eg-ink);
  font-weight: 600;
}

.eg-flag {
  color: var(--eg-muted);
}

[data-view="cache"] .eg-box .eg-box-head .eg-flag {
  width: 100%;
  color: var(--eg-muted);
  font-weight: normal;
}

/* Here a hit must differ from a miss more than one partition from another. */
[data-view="cache"] .eg-box {
  --eg-tint: color-mix(in srgb, var(--eg-tone, var(--eg-paper)) 13%, var(--eg-paper));

  border-color: var(--eg-tone, var(--eg-line));
}

/* The trail passes behind words. */
.eg-grid[data-tracing] :is(.eg-number, .eg-count, .eg-more, .eg-divider > span) {
  position: relative;
  z-index: 2;
}

.eg-grid[data-tracing] :is(.eg-count, .eg-more, .eg-divider > span) {
  background: color-mix(in srgb, var(--eg-tint, var(--eg-paper)) 75%, transparent);
}

.eg-records {
  display: flex;
  flex-wrap: wrap;
  gap: 0.25em;
  align-items: baseline;
  padding: 0 0.4em 0.35em;
}

.eg-card .eg-record {
  max-width: 100%;
  padding: 0 0.35em;
  border: 1px solid color-mix(in srgb, var(--eg-line) 70%, transparent);
  border-radius: 0.3em;
  background: var(--eg-paper);
  font-family: var(--eg-mono);
  font-size: 0.92em;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}

.eg-card button.eg-record:hover {
  border-color: var(--eg-accent);
}

.eg-card .eg-record:focus-visible {
  outline-offset: 1px;
}

.eg-grid[data-tracing] .eg-record:not([data-on-trail], :hover, :focus-visible) {
  color: color-mix(in srgb, var(--eg-muted) 85%, var(--eg-paper));
}

.eg-card .eg-record[data-on-trail] {
  position: relative;
  z-index: 2;
  border-color: var(--eg-accent);
  background: var(--eg-glow);
  box-shadow: 0 0 0 1px var(--eg-accent);
}

.eg-card .eg-record[aria-pressed="true"] {
  background: var(--eg-accent);
  color: var(--eg-paper);
}

.eg-card .eg-more {
  padding: 0 0.2em;
  color: var(--eg-muted);
  font-size: 0.92em;
}

.eg-card button.eg-more,
.eg-trail-note > button {
  text-decoration: underline dotted;
  text-underline-offset: 0.2em;
}

.eg-message {
  padding: 0.3em 0.6em;
  border: 1px dashed var(--eg-line);
  border-radius: 0.45em;
  color: var(--eg-muted);
}

.eg-stop {
  position: relative;
  z-index: 2;
  padding: 0.1em 0.6em;
  border-left: 3px solid var(--eg-accent);
  background: var(--eg-glow);
}

.eg-divider {
  display: flex;
  gap: 0.8em;
  align-items: center;
  color: var(--eg-accent);
  font-weight: 600;
}

.eg-divider::before,
.eg-divider::after {
  content: "";
  flex: 1;
  border-top: 2px dashed color-mix(in srgb, var(--eg-accent) 55%, transparent);
}

.eg-divider::before {
  flex: 0 0 11.3em;
}

.eg-trail-note {
  display: flex;
  gap: 0.5em;
  align-items: baseline;
  height: 1.4em;
  color: var(--eg-muted);
  white-space: nowrap;
}

.eg-trail-note > code {
  color: var(--eg-ink);
  overflow: hidden;
  text-overflow: ellipsis;
}

.eg-threads {
  position: absolute;
  inset: 0;
  z-index: 1;
  width: 100%;
  height: 100%;
  fill: none;
  stroke: var(--eg-accent);
  stroke-width: 1.5;
  opacity: 0.7;
  pointer-events: none;
}
`,""]),r.d(a,{},{A:i})},26(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=r.n(n),g=r(29),d=r(30),l=r(31),s=r(32),p=r(33),c=r(34),m=i()(o());m.i(g.A),m.i(d.A),m.i(l.A),m.i(s.A),m.i(p.A),m.i(c.A),m.push([e.id,`
`,""]),r.d(a,{},{A:m})},34(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`.eg-sheet {
  max-height: 24em;
  overflow: auto;
}

.eg-sheet table {
  border-collapse: collapse;
  font-variant-numeric: tabular-nums;
}

.eg-sheet :is(th, td) {
  padding: 0.25em 1em;
  text-align: left;
  white-space: pre;
}

.eg-sheet th {
  position: sticky;
  top: 0;
  background: var(--eg-paper);
  box-shadow: inset 0 -1px var(--eg-line);
}

.eg-sheet [data-numeric] {
  text-align: right;
}

.eg-sheet th button {
  font-weight: 600;
  text-align: inherit;
}

.eg-sheet th small {
  display: block;
  font-weight: normal;
}

.eg-sheet :is(small, [data-null], [aria-sort="none"] span) {
  color: var(--eg-muted);
}

.eg-sheet [data-null] {
  font-style: italic;
}

.eg-sheet tbody tr:nth-child(even) {
  background: var(--eg-panel);
}

.eg-sheet .eg-more-rows {
  margin: 0.5em 1em;
  text-decoration: underline;
}

.eg-chart {
  display: grid;
  gap: 0.6em;
}

.eg-chart label {
  margin-right: 0.5em;
}

.eg-chart select {
  padding: 0.15em 0.3em;
  border: 1px solid var(--eg-line);
  border-radius: 4px;
  background: var(--eg-paper);
  color: inherit;
  font: inherit;
}

.eg-chart svg {
  width: 100%;
  max-width: 60em;
  font-size: 12px;
}

.eg-chart text {
  fill: var(--eg-muted);
}

.eg-chart line {
  stroke: var(--eg-line);
}

.eg-chart :is(rect, circle) {
  fill: var(--eg-p0);
  fill-opacity: 0.75;
}

.eg-chart polyline {
  fill: none;
  stroke: var(--eg-p0);
  stroke-width: 2;
}
`,""]),r.d(a,{},{A:i})},29(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* The colours that scenes name. kernel_ext/emberglass/views/palette.py has the light ones too. */
body {
  --eg-scheme: light;
}

body[data-jp-theme-light="false"] {
  --eg-scheme: dark;
}

.eg-page {
  --eg-scheme: light dark;
  --jp-ui-font-size1: 14px;

  color-scheme: light dark;
  max-width: 64rem;
  margin: 1.5rem auto;
  padding: 0 1rem;
}

.eg-card,
.eg-panel {
  color-scheme: var(--eg-scheme);

  --eg-ink: light-dark(#1f2328, #e8eaed);
  --eg-muted: light-dark(#59636e, #a3acb7);
  --eg-line: light-dark(#c9d0d8, #454c56);
  --eg-panel: light-dark(#f5f6f8, #21252b);
  --eg-paper: light-dark(#ffffff, #16181c);
  --eg-accent: light-dark(#c2410c, #ff8f57);
  --eg-good: light-dark(#116e47, #5fd3a0);
  --eg-warn: light-dark(#8a5a00, #f0c05a);
  --eg-bad: light-dark(#c01c28, #ff858b);
  --eg-p0: light-dark(#0072b2, #3d8fdb);
  --eg-p1: light-dark(#e69f00, #e69f00);
  --eg-p2: light-dark(#009e73, #1db58a);
  --eg-p3: light-dark(#cc79a7, #d98cb8);
  --eg-p4: light-dark(#56b4e9, #86d0f7);
  --eg-p5: light-dark(#6f5bc4, #9484e6);
  --eg-p6: light-dark(#999933, #b3b34d);
  --eg-p7: light-dark(#882255, #c4558c);
  --eg-glow: color-mix(in srgb, var(--eg-accent) 14%, var(--eg-paper));
  --eg-mono: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
}

/* In the cell's editor. */
.cm-editor .cm-line.eg-lit-line {
  background: rgb(255 125 60 / 24%);
}
`,""]),r.d(a,{},{A:i})},35(e,a,r){var t=r(27),o=r.n(t),n=r(28),i=(r.n(n))()(o());i.push([e.id,`/* The side panel, the status bar item and the widgets. The --eg- colours are the cards' (card/theme.css). */
.eg-icon-glass {
  stroke: var(--jp-inverse-layout-color3);
}

.eg-panel {
  min-width: 250px;
  background: var(--jp-layout-color1);
  color: var(--eg-ink);
  font-family: var(--jp-ui-font-family);
  font-size: var(--jp-ui-font-size1);
}

.eg-panel-body {
  box-sizing: border-box;
  height: 100%;
  padding: 0 12px 12px;
  overflow-y: auto;
  line-height: 1.4;
}

.eg-panel header {
  display: flex;
  gap: 12px;
  align-items: baseline;
  justify-content: space-between;
  padding: 12px 0 2px;
}

.eg-panel h2 {
  margin: 0;
  font-size: var(--jp-ui-font-size2);
  font-weight: 600;
}

.eg-panel h3 {
  margin: 16px 0 4px;
  padding-bottom: 4px;
  border-bottom: 1px solid var(--eg-line);
  color: var(--eg-muted);
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
  letter-spacing: 0.06em;
  text-transform: uppercase;
}

.eg-panel ul,
.eg-panel p {
  margin: 0;
  padding: 0;
  list-style: none;
}

.eg-panel code {
  padding: 0;
  background: none;
  font-family: var(--eg-mono);
  font-size: 0.95em;
}

.eg-panel-notebook,
.eg-panel-line,
.eg-panel-name {
  display: block;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.eg-panel-name {
  font-weight: 500;
}

.eg-panel-notebook,
.eg-panel-context,
.eg-panel-empty,
.eg-panel-detail {
  color: var(--eg-muted);
}

.eg-panel-context {
  overflow-wrap: anywhere;
}

.eg-panel-detail {
  display: block;
  font-size: 0.92em;
}

.eg-panel .eg-panel-empty {
  margin-top: 10px;
}

.eg-panel-empty code {
  color: var(--eg-ink);
  white-space: nowrap;
}

.eg-panel .eg-panel-problem {
  margin: 6px 0;
  padding: 6px 10px;
  border-left: 3px solid var(--eg-bad);
  background: var(--eg-panel);
}

.eg-panel-activity,
.eg-panel-row {
  display: flex;
  box-sizing: border-box;
  gap: 8px;
  align-items: center;
}

.eg-panel-row {
  padding: 5px 0;
}

.eg-panel-grow {
  flex: 1;
  min-width: 0;
}

.eg-panel-activity {
  height: 66px;
  margin-top: 10px;
  padding: 0 10px;
  gap: 12px;
  border-radius: 6px;
  background: var(--eg-panel);
}

.eg-panel-activity[data-running] {
  background: var(--eg-glow);
}

.eg-panel progress {
  display: block;
  width: 100%;
  height: 6px;
  margin: 3px 0;
  overflow: hidden;
  appearance: none;
  border: 0;
  border-radius: 3px;
  background: var(--eg-line);
}

.eg-panel progress::-webkit-progress-bar {
  background: var(--eg-line);
}

.eg-panel progress::-webkit-progress-value {
  background: var(--eg-accent);
}

.eg-panel progress::-moz-progress-bar {
  background: var(--eg-accent);
}

.eg-panel-mark {
  display: grid;
  flex: none;
  width: 14px;
  place-items: center;
  color: var(--eg-muted);
  font-weight: 700;
}

.eg-panel-mark:is([data-status="idle"], [data-status="running"])::before {
  content: "";
  box-sizing: border-box;
  width: 10px;
  height: 10px;
  border: 2px solid currentcolor;
  border-radius: 50%;
}

.eg-panel-mark[data-status="running"] {
  color: var(--eg-accent);
}

.eg-panel-mark[data-status="running"]::before {
  background: currentcolor;
}

.eg-panel-mark[data-status="succeeded"] {
  color: var(--eg-good);
}

.eg-panel-mark[data-status="failed"] {
  color: var(--eg-bad);
}

.eg-panel-partition {
  margin-left: 4px;
  padding: 0 5px;
  border-left: 3px solid var(--eg-colour);
  border-radius: 3px;
  background: color-mix(in srgb, var(--eg-colour) 24%, transparent);
  color: var(--eg-ink);
}

.eg-panel button,
.eg-statusbar {
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}

.eg-panel button:disabled {
  cursor: default;
}

.eg-panel button:focus-visible,
.eg-statusbar:focus-visible {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}

.eg-panel .eg-panel-job {
  width: calc(100% + 12px);
  margin: 0 -6px;
  padding: 5px 6px;
  border-radius: 4px;
}

.eg-panel .eg-panel-job:hover:enabled {
  background: var(--eg-panel);
}

.eg-panel .eg-panel-action {
  flex: none;
  padding: 3px 10px;
  border: 1px solid var(--eg-line);
  border-radius: 4px;
  background: var(--jp-layout-color1);
}

.eg-panel .eg-panel-action:hover:enabled {
  border-color: var(--eg-accent);
  color: var(--eg-accent);
}

.eg-panel .eg-panel-action:disabled {
  opacity: 0.5;
}

.eg-statusbar {
  display: flex;
  gap: 4px;
  align-items: center;
  height: var(--jp-statusbar-height);
  padding: 0 4px;
  color: var(--jp-ui-font-color1);
  font-family: var(--jp-ui-font-family);
  font-size: var(--jp-ui-font-size1);
  font-variant-numeric: tabular-nums;
  white-space: nowrap;
}

.eg-statusbar:hover {
  background: var(--jp-layout-color3);
}

.eg-statusbar-icon {
  display: flex;
}

.eg-widget-note .widget-html-content {
  color: var(--jp-ui-font-color2);
  line-height: 1.4;
}

/* JupyterLab breaks text in the middle of a word. The feedback beside a card is prose. */
.jp-OutputArea:has(.eg-card) .jp-RenderedText pre {
  word-break: normal;
  overflow-wrap: anywhere;
}
`,""]),r.d(a,{},{A:i})},28(e){e.exports=function(e){var a=[];return a.toString=function(){return this.map(function(a){var r="",t=void 0!==a[5];return a[4]&&(r+="@supports (".concat(a[4],") {")),a[2]&&(r+="@media ".concat(a[2]," {")),t&&(r+="@layer".concat(a[5].length>0?" ".concat(a[5]):""," {")),r+=e(a),t&&(r+="}"),a[2]&&(r+="}"),a[4]&&(r+="}"),r}).join("")},a.i=function(e,r,t,o,n){"string"==typeof e&&(e=[[null,e,void 0]]);var i={};if(t)for(var g=0;g<this.length;g++){var d=this[g][0];null!=d&&(i[d]=!0)}for(var l=0;l<e.length;l++){var s=[].concat(e[l]);t&&i[s[0]]||(void 0!==n&&(void 0===s[5]||(s[1]="@layer".concat(s[5].length>0?" ".concat(s[5]):""," {").concat(s[1],"}")),s[5]=n),r&&(s[2]&&(s[1]="@media ".concat(s[2]," {").concat(s[1],"}")),s[2]=r),o&&(s[4]?(s[1]="@supports (".concat(s[4],") {").concat(s[1],"}"),s[4]=o):s[4]="".concat(o)),a.push(s))}},a}},27(e){e.exports=function(e){return e[1]}},20(e){var a=[];function r(e){for(var r=-1,t=0;t<a.length;t++)if(a[t].identifier===e){r=t;break}return r}function t(e,t){for(var o={},n=[],i=0;i<e.length;i++){var g=e[i],d=t.base?g[0]+t.base:g[0],l=o[d]||0,s="".concat(d," ").concat(l);o[d]=l+1;var p=r(s),c={css:g[1],media:g[2],sourceMap:g[3],supports:g[4],layer:g[5]};if(-1!==p)a[p].references++,a[p].updater(c);else{var m=function(e,a){var r=a.domAPI(a);return r.update(e),function(a){a?(a.css!==e.css||a.media!==e.media||a.sourceMap!==e.sourceMap||a.supports!==e.supports||a.layer!==e.layer)&&r.update(e=a):r.remove()}}(c,t);t.byIndex=i,a.splice(i,0,{identifier:s,updater:m,references:1})}n.push(s)}return n}e.exports=function(e,o){var n=t(e=e||[],o=o||{});return function(e){e=e||[];for(var i=0;i<n.length;i++){var g=r(n[i]);a[g].references--}for(var d=t(e,o),l=0;l<n.length;l++){var s=r(n[l]);0===a[s].references&&(a[s].updater(),a.splice(s,1))}n=d}}},22(e){var a={};e.exports=function(e,r){var t=function(e){if(void 0===a[e]){var r=document.querySelector(e);if(window.HTMLIFrameElement&&r instanceof window.HTMLIFrameElement)try{r=r.contentDocument.head}catch(e){r=null}a[e]=r}return a[e]}(e);if(!t)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");t.appendChild(r)}},24(e){e.exports=function(e){var a=document.createElement("style");return e.setAttributes(a,e.attributes),e.insert(a,e.options),a}},23(e,a,r){e.exports=function(e){var a=r.nc;a&&e.setAttribute("nonce",a)}},21(e){e.exports=function(e){if("u"<typeof document)return{update:function(){},remove:function(){}};var a=e.insertStyleElement(e);return{update:function(r){var t,o,n;t="",r.supports&&(t+="@supports (".concat(r.supports,") {")),r.media&&(t+="@media ".concat(r.media," {")),(o=void 0!==r.layer)&&(t+="@layer".concat(r.layer.length>0?" ".concat(r.layer):""," {")),t+=r.css,o&&(t+="}"),r.media&&(t+="}"),r.supports&&(t+="}"),(n=r.sourceMap)&&"u">typeof btoa&&(t+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(n))))," */")),e.styleTagTransform(t,a,e.options)},remove:function(){var e;null===(e=a).parentNode||e.parentNode.removeChild(e)}}}},25(e){e.exports=function(e,a){if(a.styleSheet)a.styleSheet.cssText=e;else{for(;a.firstChild;)a.removeChild(a.firstChild);a.appendChild(document.createTextNode(e))}}},19(e,a,r){var t=r(20),o=r.n(t),n=r(21),i=r.n(n),g=r(22),d=r.n(g),l=r(23),s=r.n(l),p=r(24),c=r.n(p),m=r(25),u=r.n(m),h=r(26),f={};f.styleTagTransform=u(),f.setAttributes=s(),f.insert=d().bind(null,"head"),f.domAPI=i(),f.insertStyleElement=c(),o()(h.A,f),h.A&&h.A.locals&&h.A.locals;var b=r(35),v={};v.styleTagTransform=u(),v.setAttributes=s(),v.insert=d().bind(null,"head"),v.domAPI=i(),v.insertStyleElement=c(),o()(b.A,v),b.A&&b.A.locals&&b.A.locals}}]);