import { html } from "./html.js";

const FRAME = "M3 2.5h10A1.5 1.5 0 0 1 14.5 4v8a1.5 1.5 0 0 1-1.5 1.5H3A1.5 1.5 0 0 1 1.5 12V4A1.5 1.5 0 0 1 3 2.5z";

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  bell: "M3 11.5h10L12 10V6.5a4 4 0 0 0-8 0V10zM6.5 13.5h3",
  check: "m3 8.5 3.5 3.5L13 4.5",
  close: "m4 4 8 8m0-8-8 8",
  compose: "M2.5 13.5 3 10.5l8-8L13.5 5l-8 8zM9.5 4 12 6.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.25a1.75 1.75 0 1 0 0 3.5 1.75 1.75 0 0 0 0-3.5z",
  file: "M3.5 1.5H9L12.5 5v9.5h-9zM9 1.5V5h3.5",
  flag: "M3.5 14V2.5h9l-2 3 2 3h-9",
  folder: "M1.5 3.5H6L7.5 5h7v8h-13z",
  history: "M2.5 3.5h11M2.5 7h4M2.5 10.5h3M10.5 6.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM12.3 10.8 14.5 13",
  keyboard: "M1.5 4h13v8h-13zM4 6.5h.01M6.7 6.5h.01M9.3 6.5h.01M12 6.5h.01M5.5 9.5h5",
  left: "M13 8H3m4-4L3 8l4 4",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  more: "M3 7.5a.5.5 0 1 0 .01 0zM8 7.5a.5.5 0 1 0 .01 0zM13 7.5a.5.5 0 1 0 .01 0z",
  paired: `${FRAME}M4.5 6l2 2-2 2M8.5 10.5h3`,
  paste: "M5.5 3h-2v11.5h9V3h-2M5.5 1.5h5v3h-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  power: "M8 2v5.5M4.7 4a5.5 5.5 0 1 0 6.6 0",
  question:
    "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM6.2 6.4a1.8 1.8 0 1 1 2.6 1.6C8.3 8.3 8 8.6 8 9.2M8 11.4h.01",
  refresh: "M13 8a5 5 0 1 1-1.6-3.7L13 6m0-3.5V6H9.5",
  right: "M3 8h10M9 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3 14 14",
  settings:
    "M2 4.5h7m3 0h2M2 11.5h2m3 0h7M10.5 3a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM5.5 10a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  share: "M9.5 2.5h4v4M13.5 2.5 7.5 8.5M11.5 9.5v4h-9v-9h4",
  sidebar: `${FRAME}M5.5 2.5v11M3 5h1M3 7h1`,
  splitDown: `${FRAME}M1.5 8h13`,
  splitRight: `${FRAME}M8 2.5v11`,
  unfold: "m6 4 4 4-4 4",
  up: "M8 13V3M4 7l4-4 4 4",
  upload: "M8 10V2M5 5l3-3 3 3M2.5 11v2.5h11V11",
  uploadFolder: "M1.5 3.5H6L7.5 5h7v8h-13zM8 11.2V7.3M6.3 8.8 8 7.1l1.7 1.7",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{name: IconName}} props */
export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}
