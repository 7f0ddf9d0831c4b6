// A user's machine for one test: its own display, home folder and copy of the examples.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { vi } from "vitest";
import { remote } from "webdriverio";
import { copyExamples } from "../../scripts/examples.js";
import { binaryPath } from "../../scripts/rust.js";
import { keepEvidence } from "./evidence.js";
import { Studio } from "./studio.js";

const DEBUG = dirname(binaryPath("superstep"));

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Ends a process and its children, whose shared output closes once the last of them is gone. */
async function stop(child, signal = "SIGTERM") {
  if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, signal);
  child.stdout.resume();
  await once(child, "close");
}

/** What the program and its children complain of goes to `log` in the home folder. */
function start(program, args, env, input = "ignore") {
  const log = openSync(join(env.HOME, "log"), "a");
  const child = spawn(program, args, { env, detached: true, stdio: [input, "pipe", log] });
  closeSync(log);
  return child;
}

export class Machine {
  home = mkdtempSync(join(tmpdir(), "superstep-window-"));
  workspace = join(this.home, "graphs");
  /** The folder that holds superstep and superstep-app. */
  programs = DEBUG;
  #screen;
  #driver;
  #browser;
  #daemons = [];

  constructor(env = {}) {
    copyExamples(this.workspace);
    // Nothing is inherited, so the app cannot reach the real desktop or the user's own data.
    this.env = { PATH: process.env.PATH, HOME: this.home, LANG: "C.UTF-8", ...env };
    this.env.DBUS_SESSION_BUS_ADDRESS = "disabled:";
  }

  /** Opens the real window, on the copied examples unless other arguments are given. */
  async openStudio(args = [this.workspace], shown = ".card") {
    const browser = await this.openWindow(join(this.programs, "superstep-app"), args);
    await browser.$(shown).waitForDisplayed();
    return new Studio(browser);
  }

  /** Starts a program under WebDriver, without waiting for its page. */
  async openWindow(binary, args) {
    this.env.DISPLAY ??= await this.#startScreen();
    const port = await freePort();
    this.#driver = start("WebKitWebDriver", [`--port=${port}`], {
      ...this.env,
      TAURI_WEBVIEW_AUTOMATION: "true",
      NO_AT_BRIDGE: "1",
    });
    await once(this.#driver, "spawn");
    this.#browser = await remote({
      hostname: "127.0.0.1",
      port,
      logLevel: "silent",
      connectionRetryCount: 10,
      waitforTimeout: 30_000,
      capabilities: { "webkitgtk:browserOptions": { binary, args } },
    });
    return this.#browser;
  }

  /** Gives this machine a keychain of its own, which it otherwise lacks. */
  async startKeychain() {
    const { env } = this;
    env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${join(this.home, "bus")}`;
    // The usual configuration would start a desktop's other services on demand.
    const config = join(this.home, "bus.conf");
    const listen = `<listen>${env.DBUS_SESSION_BUS_ADDRESS}</listen>`;
    const allow = '<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>';
    writeFileSync(
      config,
      `<busconfig>${listen}<policy context="default">${allow}</policy></busconfig>`,
    );
    const bus = start("dbus-daemon", [`--config-file=${config}`, "--print-address"], env);
    this.#daemons.push(bus);
    await once(bus.stdout, "data");

    const keyring = start(
      "gnome-keyring-daemon",
      ["--foreground", "--unlock", "--components=secrets"],
      env,
      "pipe",
    );
    this.#daemons.push(keyring);
    keyring.stdin.end("password");
    const ping = [
      "--print-reply",
      "--dest=org.freedesktop.secrets",
      "/org/freedesktop/secrets/aliases/default",
      "org.freedesktop.DBus.Properties.GetAll",
      "string:org.freedesktop.Secret.Collection",
    ];
    await vi.waitUntil(() => spawnSync("dbus-send", ping, { env }).status === 0, 30_000);
  }

  async #startScreen() {
    const options = ["-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp"];
    this.#screen = start("Xvfb", options, this.env);
    await once(this.#screen, "spawn");
    const [number] = await once(this.#screen.stdout, "data");
    return `:${String(number).trim()}`;
  }

  async keepEvidence(test) {
    if (this.#browser) await keepEvidence(test, this.#browser, join(this.home, "log"));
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

  /** Ends the app with no chance to tidy up. */
  async killStudio() {
    this.#browser = undefined;
    await stop(this.#driver, "SIGKILL");
  }

  async dispose() {
    try {
      await this.quitStudio();
    } finally {
      for (const daemon of [this.#screen, ...this.#daemons.toReversed()]) await stop(daemon);
      rmSync(this.home, { recursive: true, force: true });
    }
  }

  get #cli() {
    return join(this.programs, "superstep");
  }

  /** Runs the command line in the workspace. */
  command(...args) {
    return spawnSync(this.#cli, args, { cwd: this.workspace, env: this.env, encoding: "utf8" });
  }

  /** Serves the workspace until the machine is disposed of, and gives the address. */
  async serve() {
    const server = start(this.#cli, ["serve", this.workspace, "--port", "0", "--json"], this.env);
    this.#daemons.push(server);
    const [line] = await once(server.stdout, "data");
    return JSON.parse(line).url;
  }

  /** The outcome on a command's last line. */
  superstep(...args) {
    const { stdout, stderr } = this.command(...args, "--json");
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout.trim().split("\n").at(-1));
  }

  read(file) {
    return readFileSync(join(this.workspace, file), "utf8");
  }

  write(file, text) {
    writeFileSync(join(this.workspace, file), text);
  }

  /** Writes a graph that runs its nodes in order. */
  writeGraph(name, nodes) {
    const stops = ["start", ...Object.keys(nodes), "end"];
    const edges = stops.slice(1).map((to, index) => ({ from: stops[index], to }));
    this.write(`${name}.graph.json`, JSON.stringify({ version: 1, name, nodes, edges }));
  }

  /** Searches the whole home folder. The webview stores its text as UTF-16. */
  filesWith(text) {
    const holds = (bytes) => bytes.includes(text) || bytes.includes(text, "utf16le");
    return readdirSync(this.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => holds(readFileSync(file)))
      .map((file) => relative(this.home, file));
  }

  /** Changes a JSON file of the workspace, as another editor would. */
  rewrite(file, change) {
    const json = JSON.parse(this.read(file));
    change(json);
    this.write(file, JSON.stringify(json, null, 2));
  }
}
