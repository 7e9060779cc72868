// Copies the page's libraries, with their licences, to where `go build` embeds them.

import { cpSync, rmSync } from "node:fs";
import { libraries } from "./libraries.js";

const target = new URL("../app/third_party/", import.meta.url);

rmSync(target, { recursive: true, force: true });
for (const { file, folder, release } of libraries()) {
  for (const name of [file, "LICENSE"]) {
    cpSync(new URL(name, folder), new URL(`${release}/${name}`, target));
  }
}
