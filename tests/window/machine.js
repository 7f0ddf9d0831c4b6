// A user's machine for one test: its own display, home folder and copy of the examples.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { remote } from "webdriverio";
import { binaryPath } from "../../scripts/rust.js";
import { root } from "../../scripts/shell.js";
import { Studio } from "./studio.js";

const APP = binaryPath("superstep-app");
const CLI = binaryPath("superstep");

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Ends a process and its children, whose shared output closes once the last of them is gone. */
async function stop(child) {
  if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, "SIGTERM");
  child.stdout.resume();
  await once(child, "close");
}

function start(program, args, env) {
  return spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
}

export class Machine {
  home = mkdtempSync(join(tmpdir(), "superstep-window-"));
  workspace = join(this.home, "graphs");
  #screen;
  #driver;
  #browser;

  constructor(env = {}) {
    const filter = (path) => basename(path) !== ".superstep";
    cpSync(join(root, "graphs"), this.workspace, { recursive: true, filter });
    // Nothing is inherited, so the app cannot reach the real desktop or the user's own data.
    this.env = { PATH: process.env.PATH, HOME: this.home, LANG: "C.UTF-8", ...env };
  }

  /** Opens the real window, on the copied examples unless other arguments are given. */
  async openStudio(args = [this.workspace]) {
    this.env.DISPLAY ??= await this.#startScreen();
    const port = await freePort();
    this.#driver = start("WebKitWebDriver", [`--port=${port}`], {
      ...this.env,
      TAURI_WEBVIEW_AUTOMATION: "true",
      NO_AT_BRIDGE: "1",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
    });
    await once(this.#driver, "spawn");
    this.#browser = await remote({
      hostname: "127.0.0.1",
      port,
      logLevel: "silent",
      connectionRetryCount: 10,
      waitforTimeout: 30_000,
      capabilities: { "webkitgtk:browserOptions": { binary: APP, args } },
    });
    await this.#browser.$(".card").waitForDisplayed();
    return new Studio(this.#browser);
  }

  async #startScreen() {
    const options = ["-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp"];
    this.#screen = start("Xvfb", options, this.env);
    await once(this.#screen, "spawn");
    const [number] = await once(this.#screen.stdout, "data");
    return `:${String(number).trim()}`;
  }

  async quitStudio() {
    const browser = this.#browser;
    this.#browser = undefined;
    try {
      await browser?.deleteSession();
    } finally {
      await stop(this.#driver);
    }
  }

  async dispose() {
    try {
      await this.quitStudio();
    } finally {
      await stop(this.#screen);
      rmSync(this.home, { recursive: true, force: true });
    }
  }

  /** Runs the command line in the workspace, and returns the outcome on its last line. */
  superstep(...args) {
    const options = { cwd: this.workspace, env: this.env, encoding: "utf8" };
    const { stdout, stderr } = spawnSync(CLI, [...args, "--json"], options);
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout.trim().split("\n").at(-1));
  }

  read(file) {
    return readFileSync(join(this.workspace, file), "utf8");
  }

  write(file, text) {
    writeFileSync(join(this.workspace, file), text);
  }

  /** Changes a JSON file of the workspace, as another editor would. */
  rewrite(file, change) {
    const json = JSON.parse(this.read(file));
    change(json);
    this.write(file, JSON.stringify(json, null, 2));
  }
}
