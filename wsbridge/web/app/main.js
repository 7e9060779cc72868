import { render } from "preact";
import { loggedOut, refusal } from "./arrive.js";
import { App } from "./ui/app.js";
import { html } from "./ui/html.js";
import { Workspace } from "./workspace/workspace.js";

// Their addresses are relative, and would be looked up again each time that the page's changes.
for (const link of document.querySelectorAll("link")) {
  if (/icon|manifest/.test(link.rel)) link.setAttribute("href", link.href);
}

const workspace = new Workspace(loggedOut);

// Opening a link that differs only in its #token does not load the page again by itself.
addEventListener("hashchange", () => location.reload());

render(
  html`<${App} workspace=${workspace} refusal=${refusal} />`,
  /** @type {HTMLElement} */ (document.getElementById("app")),
);
