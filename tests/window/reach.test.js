import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, test } from "./fixture.js";

/** Calls a command as the page's own code does, and gives its reply or why it was refused. */
function invoke(studio, command, args = {}) {
  return studio.browser.executeAsync(
    (name, given, done) =>
      window.__TAURI_INTERNALS__.invoke(name, given).then(
        (reply) => done({ reply }),
        (failure) => done({ refused: failure.message ?? failure }),
      ),
    command,
    args,
  );
}

test("the page reaches no server, and no graph outside", async ({ machine, model, studio }) => {
  await eventually(() => studio.nodeNames()).toContain("start");
  await studio.browser.execute((url) => {
    window.blocked = new Set();
    document.addEventListener("securitypolicyviolation", (event) =>
      window.blocked.add(event.effectiveDirective.replace("-elem", "")),
    );
    fetch(url).catch(() => undefined);
    for (const tag of ["img", "script", "iframe"]) {
      document.body.append(Object.assign(document.createElement(tag), { src: url }));
    }
  }, model.url);
  const blocked = () => studio.browser.execute(() => [...window.blocked].sort());
  await eventually(blocked).toEqual(["connect-src", "frame-src", "img-src", "script-src"]);
  await studio.browser.execute((url) => location.assign(url), model.url);

  for (const command of ["plugin:dialog|open", "plugin:window|set_title", "plugin:event|emit"]) {
    expect((await invoke(studio, command)).refused).toContain("not allowed");
  }
  const outside = join(machine.workspace, "../outside.graph.json");
  writeFileSync(outside, machine.read("order.graph.json"));
  for (const file of [outside, "../outside.graph.json"]) {
    for (const command of ["open_graph", "delete_graph", "duplicate_graph", "preview_export"]) {
      expect((await invoke(studio, command, { file })).refused).toContain("outside the workspace");
    }
  }
  expect((await invoke(studio, "create_graph", { name: "../made" })).refused).toBeDefined();
  expect([existsSync(outside), model.requests]).toEqual([true, []]);
});

test("large integers in a file survive an edit and a save", async ({ machine }) => {
  const sample = '{ "id": 18446744073709551615, "owed": -9007199254740993 }';
  machine.writeGraph("big", { keep: { kind: "passthrough" } });
  const file = machine.read("big.graph.json");
  machine.write("big.graph.json", `${file.slice(0, -1)}, "samples": { "Big": ${sample} } }`);
  const studio = await machine.openStudio([join(machine.workspace, "big.graph.json")]);

  await studio.drag("keep", 40, 60);
  await studio.command("Save");
  await eventually(() => machine.read("big.graph.json")).toContain('"layout"');
  expect(machine.read("big.graph.json")).toContain(sample);

  await studio.click("[role=tab][name=Run]");
  await eventually(() => studio.editorText("Input: any")).toContain("18446744073709551615");
  await studio.press("Run");
  await eventually(() => studio.panel("Output")).toMatch(/18446744073709551615.*-9007199254740993/);
});
