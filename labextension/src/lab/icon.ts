import { LabIcon } from "@jupyterlab/ui-components";

/** An ember under a magnifying glass. */
export const emberglassIcon = new LabIcon({
  name: "emberglass:icon",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="eg-icon-glass" fill="none" stroke="#616161" stroke-linecap="round">
      <circle cx="10.5" cy="10.5" r="8.3" stroke-width="2"/>
      <path d="m16.8 16.8 4.8 4.8" stroke-width="2.8"/>
    </g>
    <path fill="#f26a21" d="M10.9 4.6c.2 2.7 3.6 3.9 3.6 7.2a4 4 0 0 1-8 0c0-1.3.6-2.4 1.5-3.2.1.9.5 1.5 1.1 1.8-.4-2.3.3-4.4 1.8-5.8z"/>
  </svg>`,
});
