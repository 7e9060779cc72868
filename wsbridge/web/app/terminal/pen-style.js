// A pen as CSS, in the colours that xterm.js would give it.

import { hexColor } from "../model/ansi.js";
import { themes } from "./themes.js";

/** @import { Color, Pen } from "../model/ansi.js" */

/** @typedef {keyof typeof themes} ThemeName */

/** Programs mostly choose their colours for a dark background. */
export const MINIMUM_CONTRAST = { dark: 1, light: 4.5 };

const BASIC = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const NAMED = [...BASIC, ...BASIC.map((name) => `bright${name[0].toUpperCase()}${name.slice(1)}`)];
const CUBE = [0, 95, 135, 175, 215, 255];
/** Each step moves a colour a tenth of the way to black or white. */
const CONTRAST_STEPS = 30;

/**
 * @param {Pen} pen
 * @param {ThemeName} name
 * @returns {string} empty for the default pen. No part of it is the program's own text
 */
export function styleOf(pen, name) {
  const theme = themes[name];
  const brightened = pen.bold && typeof pen.foreground === "number" && pen.foreground < 8;
  const own = [
    resolve(brightened ? Number(pen.foreground) + 8 : pen.foreground, name) ?? theme.foreground,
    resolve(pen.background, name) ?? theme.background,
  ];
  const [ink, paper] = pen.inverse ? own.toReversed() : own;
  const color = pen.hidden ? "transparent" : `${legible(ink, paper, MINIMUM_CONTRAST[name])}${pen.dim ? "99" : ""}`;
  const lines = [pen.underline && "underline", pen.strike && "line-through", pen.overline && "overline"].filter(
    Boolean,
  );
  return [
    color !== theme.foreground && `color:${color}`,
    paper !== theme.background && `background:${paper}`,
    pen.bold && "font-weight:bold",
    pen.italic && "font-style:italic",
    lines.length > 0 && `text-decoration:${lines.join(" ")}`,
  ]
    .filter(Boolean)
    .join(";");
}

/**
 * @param {Color | undefined} color
 * @param {ThemeName} name
 */
function resolve(color, name) {
  if (typeof color !== "number") return color;
  if (color < 16) return /** @type {Record<string, string>} */ (themes[name])[NAMED[color]];
  if (color >= 232) return hexColor(Array(3).fill(8 + (color - 232) * 10));
  return hexColor([36, 6, 1].map((place) => CUBE[Math.floor((color - 16) / place) % 6]));
}

/**
 * @param {string} ink
 * @param {string} paper
 * @param {number} ratio
 */
function legible(ink, paper, ratio) {
  if (ratio <= 1) return ink;
  const behind = luminance(channelsOf(paper));
  const goal = behind > Math.sqrt(luminance([0, 0, 0]) * luminance([255, 255, 255])) ? 0 : 255;
  let channels = channelsOf(ink);
  for (let step = 0; step < CONTRAST_STEPS; step++) {
    const relative = luminance(channels) / behind;
    if (Math.max(relative, 1 / relative) >= ratio) break;
    channels = channels.map((channel) => Math.round(channel + (goal - channel) / 10));
  }
  return hexColor(channels);
}

/** @param {string} color */
const channelsOf = (color) => [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));

/** @param {number[]} channels by WCAG's formula, with the flare that its ratios add */
function luminance(channels) {
  const [red, green, blue] = channels.map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}
