// Model servers on free loopback ports, for as long as this process lives.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../shell.js";
import { freePort, HOST, start } from "./start.js";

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
  await start(join(programs, "llama-server"), args.flat(), answers(`${url}/health`), { env });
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
  await start(ollama, ["serve"], answers(url), { env });
  const recipe = join(home, "Modelfile");
  const settings = readFileSync(join(import.meta.dirname, "Modelfile"));
  writeFileSync(recipe, `FROM "${model}"\n${settings}`);
  run(ollama, ["create", "smollm", "--file", recipe], { env, stdio: "ignore" });
  return url;
}

function answers(url) {
  return async () => (await fetch(url).catch(() => undefined))?.ok;
}
