// The address bar, and the browser's Back.

let address = location.href;

/** @param {string} url where a reload should lead */
export function setAddress(url) {
  address = url;
  if (url !== location.href) history.replaceState(history.state, "", url);
}

/** Gives Back something to undo, for when a dialog or the files cover the terminal. */
export function catchBack() {
  if (!history.state?.catchesBack) history.pushState({ catchesBack: true }, "", address);
}

/**
 * The entry that `catchBack` makes stays once the cover has gone, since removing it would race with what comes next.
 * @param {() => boolean} uncover closes the topmost cover, and reports whether there was one
 */
export function onBack(uncover) {
  addEventListener("popstate", ({ state }) => {
    if (state?.catchesBack || location.hash) return;
    setAddress(address);
    if (!uncover()) history.back();
  });
}
