// Model servers on free loopback ports, for as long as this process lives.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, run } from "../shell.js";
import { cache } from "./install.js";

const HOST = "127.0.0.1";
const START_LIMIT_MS = 120_000;

/** Gives the URL of llama.cpp's server, which wants `key`. */
export async function startLlama(programs, model, key) {
  const port = await freePort();
  const args = [
    ["--model", model, "--alias", "smollm", "--offline"],
    ["--host", HOST, "--port", port, "--ctx-size", "2048", "--parallel", "1", "--threads", "1"],
    ["--embeddings", "--pooling", "mean"],
    // The model's own template leaves tools out.
    ["--jinja", "--chat-template-file", join(import.meta.dirname, "llama-template.jinja")],
  ];
  const env = { ...process.env, LLAMA_API_KEY: key };
  const url = `http://${HOST}:${port}`;
  await start(join(programs, "llama-server"), args.flat(), env, `${url}/health`);
  return url;
}

/** Gives the URL of an Ollama that has only this model, and none of the user's settings. */
export async function startOllama(programs, model) {
  const url = `http://${HOST}:${await freePort()}`;
  const home = join(programs, "..");
  const env = {
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: url,
    OLLAMA_MODELS: join(home, "models"),
    OLLAMA_NO_CLOUD: "1",
  };
  const ollama = join(programs, "ollama");
  await start(ollama, ["serve"], env, url);
  const recipe = join(home, "Modelfile");
  const settings = readFileSync(join(import.meta.dirname, "Modelfile"));
  writeFileSync(recipe, `FROM "${model}"\n${settings}`);
  run(ollama, ["create", "smollm", "--file", recipe], { env, stdio: "ignore" });
  return url;
}

/** Starts a server and waits until `readyUrl` answers. */
async function start(program, args, env, readyUrl) {
  const logFile = join(cache, `${basename(program)}.log`);
  const log = openSync(logFile, "w");
  // In a process group of its own, so that the programs which it starts end with it.
  const detached = process.platform !== "win32";
  const server = spawn(program, args, { stdio: ["ignore", log, log], env, detached });
  server.on("error", (error) => fail(`${program} did not start: ${error.message}`));
  server.unref();
  const isRunning = () => server.pid && server.exitCode === null && server.signalCode === null;
  process.on("exit", () => {
    if (isRunning()) process.kill(detached ? -server.pid : server.pid, "SIGKILL");
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    if (!isRunning() || Date.now() > deadline) fail(`${program} did not come up. See ${logFile}.`);
    await sleep(100);
  }
}

async function freePort() {
  const listener = createServer().listen(0, HOST);
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return String(port);
}
