import { expect, onTestFinished } from "vitest";
import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";
import { Machine } from "./machine.js";

const TOKEN = "open-sesame-7";
const HIGH_RISK = { order_id: "A-1003", reason: "It never came." };

/** `superstep serve` on the examples of another machine. */
async function startServer() {
  const machine = new Machine({ SUPERSTEP_TOKEN: TOKEN });
  onTestFinished(() => machine.dispose());
  const url = await machine.serve();
  async function call(path, body) {
    const request = body && { method: "POST", body: JSON.stringify(body) };
    const headers = { authorization: `Bearer ${TOKEN}` };
    return (await fetch(url + path, { ...request, headers })).json();
  }
  const refund = async (input) =>
    (await call("/graphs/refund-risk/runs?wait=300", { input })).run_id;
  return { url, call, refund, stop: () => machine.dispose() };
}

test("a server's run is followed, forked here and answered there", async ({ machine }) => {
  const server = await startServer();
  await machine.startKeychain();
  const studio = await machine.openStudio();
  await studio.press("All runs");
  await studio.press("Connect to a server");
  await studio.fill("Address", server.url);
  await studio.fill("Token", "a guess");
  await studio.browser.$('[aria-label="Keep the token in the keychain"]').waitForExist();
  await studio.press("Connect");
  await eventually(() => studio.text("[role=dialog]")).toContain("not the server's token");
  await studio.fill("Token", TOKEN);
  await studio.press("Connect");
  await eventually(() => studio.text(".other-database")).toBe(new URL(server.url).host);

  const id = await server.refund(HIGH_RISK);
  await studio.openRun(id);
  await eventually(() => studio.panel("Run")).toContain("Refund 749.00");
  await eventually(() => studio.panel("Run")).toContain("This run is on 127.0.0.1");

  // The fork is this machine's, so refusing there leaves the server's question open.
  await studio.command("Fork the run");
  await studio.press("Fork and run");
  await eventually(() => studio.texts(".other-database")).toEqual([]);
  await eventually(() => studio.runStatus()).toBe("waiting");
  await studio.press("No");
  await studio.press("Answer and continue");
  await eventually(() => studio.runStatus()).toBe("completed");
  expect((await server.call(`/runs/${id}`)).status).toBe("waiting");

  // The address is remembered, and the token is in the keychain and nowhere else.
  await studio.command("Connect to a server");
  await studio.press("Connect");
  await studio.press("Inbox");
  await eventually(() => studio.text("[role=dialog]")).toContain(server.url);
  await studio.press("Yes");
  await studio.press("Answer and continue");
  await eventually(async () => (await server.call(`/runs/${id}`)).output?.stage).toBe("adopted");
  expect(await studio.everything()).not.toContain(TOKEN);
  expect(machine.filesWith(TOKEN)).toEqual([]);

  await studio.keys(Key.Escape);
  await server.stop();
  await eventually(() => studio.texts("[data-run]")).toEqual([]);
  await studio.press("Back to the workspace's runs");
  await eventually(() => studio.texts("[data-run]")).toHaveLength(2);
});
