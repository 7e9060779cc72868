import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

function findChromium() {
  const directories = process.env.PATH.split(delimiter);
  const found = NAMES.flatMap((name) => directories.map((directory) => join(directory, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}

export const launchOptions = {
  executablePath: process.env.CHROMIUM || findChromium(),
  args: [
    "--disable-gpu",
    "--enable-unsafe-swiftshader", // WebGL without a GPU
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
};
