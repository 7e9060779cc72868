// The marks that the server puts on sessions that need someone.

/** @import { Attention, SessionInfo } from "../net/types.js" */

/** @typedef {SessionInfo & {attention: Attention}} MarkedSession */

/** @type {Record<string, string>} */
const HEADLINES = {
  waiting: "Waiting",
  finished: "Finished",
  exited: "Exited",
  notification: "Notification",
  bell: "Rang the bell",
};

/** @param {Attention} mark a later server may have other reasons */
export const headlineOf = ({ reason }) => HEADLINES[reason] ?? "Needs you";

/** @param {Attention} mark */
export const describeMark = (mark) =>
  mark.reason === "notification" && mark.message
    ? mark.message
    : [headlineOf(mark), mark.message].filter(Boolean).join(": ");

/**
 * Those that have a mark: first the ones that cannot go on without an answer, and of two alike, the older.
 * Those of offline hosts come last, since nothing can be done about them.
 * @param {SessionInfo[]} sessions
 */
export function inOrderOfNeed(sessions) {
  const marked = /** @type {MarkedSession[]} */ (sessions.filter(({ attention }) => attention));
  const asks = (/** @type {MarkedSession} */ { attention }) => Number(attention.reason === "waiting");
  return marked.sort(
    (a, b) =>
      Number(!!a.offline) - Number(!!b.offline) ||
      asks(b) - asks(a) ||
      Date.parse(a.attention.time) - Date.parse(b.attention.time),
  );
}

/** @param {number} count */
export const describeNeed = (count) => (count === 1 ? "1 session needs you" : `${count} sessions need you`);
