// `npm run test:services`: tests against real model servers and the reference MCP servers.
// Arguments go to the test binary, so `npm run test:services -- embeddings` picks tests by name.
import { randomUUID } from "node:crypto";
import { ensureRust } from "./rust.js";
import { ensureMcpServers, ensureModel, ensureProgram } from "./services/install.js";
import { startLlama, startOllama } from "./services/servers.js";
import { cargo } from "./set-up.js";
import { say } from "./shell.js";

ensureRust();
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

say("Service tests");
cargo("test", "--test", "services", "--", "--ignored", ...process.argv.slice(2));
