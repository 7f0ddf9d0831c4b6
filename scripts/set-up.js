// What `npm start` and `npm test` both do first. Each step is skipped when there is nothing to do.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ensureRust } from "./rust.js";
import { fail, isAtLeast, root, run, say } from "./shell.js";
import { ensureSystemPackages } from "./system-packages.js";

export function setUp({ testing }) {
  requireNode();
  ensureSystemPackages({ testing });
  ensureRust();
  ensureNodeModules();
  ensureInterface();
}

/** Every cargo command names the whole workspace, so dependencies get one set of features. */
export function cargo(command, ...args) {
  run("cargo", [command, "--workspace", "--locked", ...args]);
}

function requireNode() {
  const needed = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).engines.node;
  if (!isAtLeast(process.version, needed)) {
    fail(`Node.js ${needed} is needed and this is ${process.version}. See https://nodejs.org.`);
  }
}

const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Building it again would also make cargo link the window again. */
function ensureInterface() {
  const inside = readdirSync(join(root, "ui/src"), { recursive: true });
  const sources = ["package-lock.json", "ui/index.html", "ui/vite.config.ts", "ui/src"];
  const all = [...sources, ...inside.map((path) => join("ui/src", path))];
  if (all.every((path) => changed(path) < changed("ui/dist/index.html"))) return;
  say("Building the interface");
  run("npm", ["run", "--silent", "build:ui"]);
}

function ensureNodeModules() {
  if (changed("node_modules/.package-lock.json") >= changed("package-lock.json")) return;
  say("Installing npm packages");
  run("npm", ["ci", "--include=dev", "--ignore-scripts"]);
}
