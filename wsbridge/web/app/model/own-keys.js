// The SSH keys of a person with a company login.

/** @import { Connection } from "../net/connection.js" */

/** @typedef {{name: string, fingerprint: string}} OwnKey */

/**
 * @param {Connection} connection
 * @returns {Promise<OwnKey[]>}
 */
export const listOwnKeys = (connection) => connection.json("key", "list");

/**
 * @param {Connection} connection
 * @param {string} name
 * @param {string} line
 */
export async function addOwnKey(connection, name, line) {
  // The server would refuse it, but by then it would have left this machine.
  if (/PRIVATE KEY|PuTTY-User-Key-File/.test(line)) throw new Error("That is a private key. Paste the .pub file.");
  await connection.text("key", "add", "--", name, line);
}

/**
 * @param {Connection} connection
 * @param {string} name
 */
export const removeOwnKey = (connection, name) => connection.text("key", "remove", "--", name);
