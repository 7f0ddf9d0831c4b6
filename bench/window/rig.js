// A fresh machine for one group of rows, and what the rows do with it.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "../../tests/window/machine.js";
import { median } from "../figures.js";
import { inPage } from "./page.js";

/** With no graphics card, WebKit would spend most of each frame on emulating one. */
const RENDERING = {
  WEBKIT_DISABLE_DMABUF_RENDERER: process.env.WEBKIT_DISABLE_DMABUF_RENDERER ?? "1",
};

export class Rig extends Machine {
  #browser;

  constructor(programs) {
    super(RENDERING);
    this.programs = programs;
  }

  /** Starts a program by way of a shell, which notes its id and when it began. */
  async launch(program, ...args) {
    await this.quitStudio();
    const script = 'echo "$$ $(date +%s%3N)" > ~/launched; exec "$@"';
    const command = ["-c", script, "sh", join(this.programs, program), ...args];
    this.#browser = await this.openWindow("/bin/sh", command);
    await this.#browser.setTimeout({ script: 110_000 });
    const [pid, at] = readFileSync(join(this.home, "launched"), "utf8").split(" ").map(Number);
    this.launched = { pid, at };
  }

  /** Opens the studio on the examples, and gives the time at which the refund graph was painted. */
  async launchStudio() {
    await this.launch("superstep-app", join(this.workspace, "refund-risk.graph.json"));
    return this.painted('[aria-label="The graph refund-risk"][data-framed=true] .card');
  }

  async launchBaseline() {
    await this.launch("superstep-baseline");
    return this.painted(".react-flow__background");
  }

  painted(selector) {
    return this.page(({ one, until }, it) => until(() => one(it)).then(Date.now), selector);
  }

  page(measure, ...args) {
    return inPage(this.#browser, measure, ...args);
  }

  /** Writes a workload's graph, with its input as the sample, and the models that it needs. */
  add(name, { graph, models, input = 0 }) {
    const file = { version: 1, name, ...graph, samples: { input } };
    this.write(`${name}.graph.json`, JSON.stringify(file));
    this.rewrite("superstep.json", (settings) => Object.assign(settings.models, models));
  }

  /** Runs the command line, whose output may be long, and gives the last line of it. */
  record(args, input) {
    const options = { cwd: this.workspace, env: this.env, input, maxBuffer: 1e9, stdio: "pipe" };
    const lines = execFileSync(join(this.programs, "superstep"), [...args, "--json"], options);
    return JSON.parse(String(lines).trim().split("\n").at(-1));
  }

  /** The bytes that the app and its webview's processes have to themselves. */
  memory(pid = this.launched.pid) {
    const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
    const own = read("status").match(/RssAnon:\s+(\d+)/)[1] * 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => read(`task/${task}/children`).match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + this.memory(child), own);
  }
}

/** The median of some measurements, taken one after another. */
export async function medianOf(count, measure) {
  const figures = [];
  for (let round = 0; round < count; round++) figures.push(await measure(round));
  return median(figures);
}
