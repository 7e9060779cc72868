// Numbers and times, as the page writes them.

const UNITS = ["B", "kB", "MB", "GB", "TB"];

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** @param {number} bytes */
export function formatSize(bytes) {
  let [value, power] = [bytes, 0];
  for (; value >= 999.95 && power < UNITS.length - 1; power++) value /= 1000;
  return `${value.toFixed(power > 0 ? 1 : 0)} ${UNITS[power]}`;
}

/** @param {string} time */
export const formatDate = (time) => dates.format(new Date(time));

/** @param {string} time one of today's needs no date */
export function formatMoment(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return ""; // a host's log may say anything
  return (date.toDateString() === new Date().toDateString() ? times : dates).format(date);
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 59.5) return `${seconds.toFixed(seconds < 9.95 ? 1 : 0)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
