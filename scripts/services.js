// `npm run test:services`: tests against real model servers, MCP servers, PostgreSQL and Temporal.
// A first argument of `models` or `cluster` picks one half. Other arguments go to the test
// binaries, so `npm run test:services -- models embeddings` picks tests by name.
import { randomUUID } from "node:crypto";
import { delimiter } from "node:path";
import { ensureRust } from "./rust.js";
import { ensurePostgres, startPostgres, startTemporal } from "./services/cluster.js";
import { ensureMcpServers, ensureModel, ensureProgram } from "./services/install.js";
import { startLlama, startOllama } from "./services/servers.js";
import { cargo } from "./set-up.js";
import { say } from "./shell.js";

async function models(args) {
  const llama = await ensureProgram("llama.cpp", "9222");
  const ollama = await ensureProgram("ollama", "0.24.0");
  const model = await ensureModel(llama);
  process.env.SUPERSTEP_MCP_SERVERS = await ensureMcpServers();

  say("Building the tests");
  cargo("test", "--test", "services", "--no-run");

  say("Starting llama.cpp and Ollama");
  const key = randomUUID();
  process.env.SUPERSTEP_LLAMA_KEY = key;
  process.env.SUPERSTEP_LLAMA_URL = await startLlama(llama, model, key);
  process.env.SUPERSTEP_OLLAMA_URL = await startOllama(ollama, model);

  say("Model and MCP tests");
  cargo("test", "--test", "services", "--", "--ignored", ...args);
}

async function cluster(args) {
  const postgres = await ensurePostgres();
  const temporal = await ensureProgram("temporalio-cli", "1.7.0", "*");
  const tests = ["--features", "superstep-cli/cluster", "--test", "store", "--test", "serving"];

  say("Building with PostgreSQL and Temporal");
  cargo("test", ...tests, "--no-run");

  say("Starting PostgreSQL and Temporal");
  const { url, certificate } = await startPostgres(postgres);
  process.env.SUPERSTEP_TEST_POSTGRES = url;
  process.env.SUPERSTEP_TEST_CERTIFICATE = certificate;
  process.env.PATH = postgres + delimiter + process.env.PATH;
  await startTemporal(temporal);

  say("PostgreSQL and worker tests");
  // One at a time, as some of them are timed.
  cargo("test", ...tests, "--no-fail-fast", "--", "--test-threads=1", "--nocapture", ...args);
}

const halves = new Map(Object.entries({ models, cluster }));
const args = process.argv.slice(2);
const chosen = halves.has(args[0]) ? [halves.get(args.shift())] : halves.values();

ensureRust();
for (const half of chosen) await half(args);
