// Logs in and dials the server. It is a script of its own, and small, so that those round trips pass while the rest loads.

import { connection, logIn, needsLogin } from "./model/login.js";
import { messageOf } from "./model/notices.js";
import { takeToken } from "./net/site.js";

const token = takeToken();

/** Why the token in the page's address was refused, if it was. */
export const refusal = token ? await logIn(token).then(() => "", messageOf) : "";
if (!refusal) connection.connect();

export const loggedOut = Boolean(refusal) || (!token && (await needsLogin()));
if (loggedOut) connection.stop();
