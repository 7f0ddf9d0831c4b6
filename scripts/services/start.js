// Servers on loopback, which end when this process does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fail } from "../shell.js";
import { cache } from "./install.js";

export const HOST = "127.0.0.1";
const START_LIMIT_MS = 120_000;

/** Starts a server and waits until `isReady`. */
export async function start(program, args, isReady, { killSignal = "SIGKILL", ...options } = {}) {
  const logFile = join(cache, `${basename(program)}.log`);
  const log = openSync(logFile, "w");
  // In a process group of its own, so that the programs which it starts end with it.
  const detached = process.platform !== "win32";
  const server = spawn(program, args, { stdio: ["ignore", log, log], detached, ...options });
  server.on("error", (error) => fail(`${program} did not start: ${error.message}`));
  server.unref();
  const isRunning = () => server.pid && server.exitCode === null && server.signalCode === null;
  process.on("exit", () => {
    if (isRunning()) process.kill(detached ? -server.pid : server.pid, killSignal);
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await isReady())) {
    if (!isRunning() || Date.now() > deadline) fail(`${program} did not come up. See ${logFile}.`);
    await sleep(100);
  }
}

export async function freePort() {
  const listener = createServer().listen(0, HOST);
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return String(port);
}
