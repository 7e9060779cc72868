// Rewrites libraries.json. Run it after changing a library's version.

import { writeFileSync } from "node:fs";
import { pins, pinsFile } from "./libraries.js";

writeFileSync(pinsFile, `${JSON.stringify(pins(), null, 2)}\n`);
