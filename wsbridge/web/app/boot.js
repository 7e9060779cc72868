// Runs first and imports nothing, so it works when no other file loads.

// Relative addresses would leave a proxy's prefix if its final slash is missing.
if (document.documentElement.dataset.root === "./" && !location.pathname.endsWith("/")) {
  location.replace(`${location.pathname}/${location.search}${location.hash}`);
}

// A module script reports an error if it, or anything it imports, fails to load.
addEventListener(
  "error",
  (event) => {
    if (!(event.target instanceof HTMLScriptElement)) return;
    document.getElementById("load-failure")?.removeAttribute("hidden");
  },
  { capture: true },
);
