// The programs and the model that the service tests need, kept in the user's cache folder.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fail, output, run, say } from "../shell.js";
import { toGguf } from "./gguf.js";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const MCP_VERSION = "2026.8.31";

export const cache = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "superstep",
  "services",
);

/** The folder of programs from one conda-forge package; by default, its build for the CPU. */
export async function ensureProgram(name, version, build = "cpu*") {
  const prefix = await cached(`${name}-${version}`, (folder) => {
    if (!output("micromamba", ["--version"])) {
      fail(
        `micromamba is needed to install ${name}. Get it with \`brew install micromamba\` or from ` +
          "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html, " +
          "put it on the PATH, then try again.",
      );
    }
    say(`Installing ${name} from conda-forge`);
    const from = ["--override-channels", "--channel", "conda-forge"];
    const wanted = `${name}=${version}=${build}`;
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", folder, ...from, wanted]);
  });
  return join(prefix, process.platform === "win32" ? "Library" : "", "bin");
}

/** The model's file. Its makers publish safetensors, which llama.cpp does not read. */
export async function ensureModel(programs) {
  const folder = await cached(MODEL.split("/")[1], async (folder) => {
    say(`Downloading ${MODEL} (270 MB)`);
    const [config, tokenizer, weights] = await Promise.all(
      ["config.json", "tokenizer.json", "model.safetensors"].map(download),
    );
    const full = join(folder, "full.gguf");
    mkdirSync(folder);
    writeFileSync(full, toGguf(JSON.parse(config), JSON.parse(tokenizer), weights));
    run(join(programs, "llama-quantize"), [full, join(folder, "model.gguf"), "Q8_0"], {
      stdio: "ignore",
    });
    rmSync(full);
  });
  return join(folder, "model.gguf");
}

/** A folder whose node_modules holds the reference MCP servers. */
export function ensureMcpServers() {
  return cached(`mcp-${MCP_VERSION}`, (folder) => {
    say("Installing the reference MCP servers");
    const packages = ["everything", "filesystem"].map(
      (name) => `@modelcontextprotocol/server-${name}@${MCP_VERSION}`,
    );
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), "{}");
    run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", ...packages], {
      cwd: folder,
    });
  });
}

/** Has `install` create a folder, unless it has done so before and got to the end. */
async function cached(name, install) {
  const folder = join(cache, name);
  const finished = join(folder, ".installed");
  if (!existsSync(finished)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(cache, { recursive: true });
    await install(folder);
    writeFileSync(finished, "");
  }
  return folder;
}

async function download(file) {
  const url = `${process.env.HF_ENDPOINT || "https://huggingface.co"}/${MODEL}/resolve/main/${file}`;
  try {
    const reply = await fetch(url);
    if (!reply.ok) throw new Error(`status ${reply.status}`);
    return Buffer.from(await reply.arrayBuffer());
  } catch (error) {
    fail(`Could not download ${url} (${error.cause?.message ?? error.message}).`);
  }
}
