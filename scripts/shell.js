// Running other programs from the set-up scripts. These run before `npm ci`, so they import
// nothing but Node's own modules.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

export function say(message) {
  console.error(`\n==> ${message}`);
}

export function fail(message) {
  console.error(`\nerror: ${message}`);
  process.exit(1);
}

function spawn(program, args, options) {
  // On Windows npm and npx are batch files, which only a shell can start.
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  return spawnSync(program, args, { cwd: root, shell, ...options });
}

/** Runs a program on this terminal, and ends the script unless its exit code is accepted. */
export function run(program, args, { accept = [0], ...options } = {}) {
  const { status, signal, error } = spawn(program, args, { stdio: "inherit", ...options });
  if (!accept.includes(status)) {
    const reason = error?.message ?? signal ?? `exit code ${status}`;
    fail(`\`${[program, ...args].join(" ")}\` failed (${reason}).`);
  }
  return status;
}

/** What a program prints, or undefined when it is missing or fails. */
export function output(program, args) {
  const { status, stdout } = spawn(program, args, { encoding: "utf8" });
  return status === 0 ? stdout : undefined;
}

/** Compares the first dotted number in each text. */
export function isAtLeast(found, needed) {
  const version = (text) => text.match(/\d+(\.\d+)+/)[0];
  return version(found).localeCompare(version(needed), "en", { numeric: true }) >= 0;
}
