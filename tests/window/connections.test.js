import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, test } from "./fixture.js";

const KEY = "sk-planted-4f9c1b7e2a";

const MCP = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.js")] };

async function addModel(studio, server) {
  await studio.press("Manage connections");
  await studio.press("Add a connection");
  await studio.pick("OpenAI or compatible");
  await studio.fill("name", "real");
  await studio.fill("base_url", server.url);
}

test("a typed key reaches its server and is found nowhere else", async ({ machine, model }) => {
  await machine.startKeychain();
  machine.env.SUPERSTEP_LOG = "trace";
  machine.writeGraph("chat", { ask: { kind: "model", model: "real", prompt: "Say hello." } });
  const studio = await machine.openStudio([join(machine.workspace, "chat.graph.json")]);
  await addModel(studio, model);
  await studio.press("Keychain");
  await studio.fill("api_key", KEY);

  await studio.press("Choose a model");
  await eventually(() => studio.text(".consent")).toMatch(/keychain real-\w+ to http:\/\/127/);
  expect(model.requests).toEqual([]);
  await studio.press("Allow");
  await studio.pick("small");
  await studio.press("Test");
  await eventually(() => studio.text(".verdict [data-tone=done]")).not.toBe("");

  model.refusing = true;
  await studio.press("Test");
  await eventually(() => studio.text(".verdict [role=alert]")).toContain("Bad key");
  expect(await studio.everything()).not.toContain(KEY);
  await studio.press("Save");
  await eventually(() => studio.text("[aria-label=Models]")).toContain("small");
  await studio.press("Close");

  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("failed");
  await eventually(() => studio.panel("Run")).toContain("Bad key");
  expect(await studio.everything()).not.toContain(KEY);
  model.refusing = false;
  await studio.press("Continue");
  await eventually(() => studio.panel("Output")).toContain("Hello from the server.");
  expect(new Set(model.requests.map((one) => one.authorization))).toEqual(
    new Set([`Bearer ${KEY}`]),
  );

  await machine.quitStudio();
  expect(machine.filesWith(KEY)).toEqual([]);
  // The same search does reach the run database and the log.
  expect(machine.filesWith("Bad key").join()).toContain("runs.db");
  expect(machine.filesWith("opened a workspace")).toContain("log");
});

test("with no keychain the environment is offered", async ({ machine, model }) => {
  machine.env.MY_KEY = KEY;
  const before = machine.read("superstep.json");
  const studio = await machine.openStudio();
  await addModel(studio, model);
  await studio.press("Keychain");
  await eventually(() => studio.text("[data-field=api_key] .callout")).toContain("keychain");
  await studio.press("Use the environment");
  await studio.fill("api_key variable", "MY_KEY");
  await studio.fill("model", "small");
  await studio.press("Test");
  await studio.press("Allow");
  await eventually(() => studio.text(".verdict [data-tone=done]")).not.toBe("");
  expect(model.requests[0].authorization).toBe(`Bearer ${KEY}`);

  await studio.press("Save");
  const saved = () => JSON.parse(machine.read("superstep.json")).models.real;
  await eventually(saved).toMatchObject({ model: "small", api_key: { env: "MY_KEY" } });
  await eventually(() => studio.text("[aria-label=Models]")).toContain("small");
  await studio.fill("model", "large");
  await studio.press("Save");
  await eventually(saved).toMatchObject({ model: "large" });
  await eventually(() => studio.text("[aria-label=Models]")).toContain("large");
  await studio.press("Remove the connection");
  await studio.press("Remove");
  await eventually(() => machine.read("superstep.json")).toBe(before);
});

test("an MCP server starts only once allowed, and its question is a form", async ({ machine }) => {
  machine.rewrite("superstep.json", (all) => Object.assign(all, { mcp: { restaurant: MCP } }));
  machine.writeGraph("book", {
    book: { kind: "mcp", connection: "restaurant", tool: "unknown", arguments: "{'name': 'Kim'}" },
  });
  const studio = await machine.openStudio([join(machine.workspace, "book.graph.json")]);
  await studio.press("Run");
  await eventually(() => studio.text(".consent")).toContain("mcp-server.js");
  await studio.press("Don't allow");
  await studio.select("book");
  await studio.press("Choose a tool");
  await eventually(() => studio.text(".consent")).toContain("mcp-server.js");
  expect(existsSync(join(machine.workspace, "mcp-started"))).toBe(false);
  await eventually(() => studio.texts("[data-run]")).toEqual([]);

  await studio.press("Allow");
  await studio.pick("book");
  await eventually(() => studio.text(studio.node("book"))).not.toContain("unknown");
  await studio.press("Run");
  await eventually(() => studio.panel("Run")).toMatch(/MCP server restaurant For how many/);
  await studio.press("Accept");
  await studio.fill("guests", "4");
  await studio.press("Answer and continue");
  await eventually(() => studio.panel("Output")).toContain("Booked for 4");
});

test("the examples' scripted model is changed to a real one", async ({ machine, model }) => {
  const studio = await machine.openStudio([join(machine.workspace, "reply.graph.json")]);
  await studio.press("Manage connections");
  await studio.press("default");
  await studio.choose("kind", "OpenAI or compatible");
  await studio.fill("base_url", model.url);
  await studio.fill("model", "small");
  await studio.press("Save");
  await eventually(() => studio.text("[aria-label=Models]")).toContain("small");
  await studio.press("Close");
  await studio.press("Run");
  await studio.press("Allow");
  await eventually(() => studio.panel("Output")).toContain("Hello from the server.");

  await studio.press("Manage connections");
  await studio.press("Trust");
  await eventually(() => studio.text(".access")).toContain(model.origin);
  await studio.press("Take it all back");
  await eventually(() => studio.texts(".access")).toEqual([]);
  await studio.press("Close");
  await studio.press("Run");
  await eventually(() => studio.text(".consent")).toContain(model.origin);
  expect(model.requests).toHaveLength(1);
});

test("a key that an MCP server quotes back is found nowhere", async ({ machine }) => {
  Object.assign(machine.env, { MY_KEY: KEY, SUPERSTEP_LOG: "trace,rmcp=trace" });
  const restaurant = { ...MCP, env: { TOKEN: { env: "MY_KEY" } } };
  machine.rewrite("superstep.json", (all) => Object.assign(all, { mcp: { restaurant } }));
  machine.writeGraph("book", {
    book: { kind: "mcp", connection: "restaurant", tool: "book", arguments: "{}" },
  });
  const studio = await machine.openStudio([join(machine.workspace, "book.graph.json")]);
  await studio.press("Run");
  await studio.press("Allow");
  await eventually(() => studio.panel("Run")).toContain("Bad token");
  expect(await studio.everything()).not.toContain(KEY);
  await machine.quitStudio();
  expect(machine.filesWith(KEY)).toEqual([]);
});

test("closing the page asks before it drops a filled form", async ({ studio, model }) => {
  await addModel(studio, model);
  await studio.press("Close");
  await studio.press("Cancel");
  await eventually(() => studio.everything()).toContain(model.url);
  await studio.press("Close");
  await studio.press("Discard");
  await eventually(() => studio.texts("[role=dialog]")).toEqual([]);
});
