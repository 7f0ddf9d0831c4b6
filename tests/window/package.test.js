import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { root } from "../../scripts/shell.js";
import { eventually, test } from "./fixture.js";

test("the installer's programs run the refund flow", { timeout: 600_000 }, async ({ machine }) => {
  const printed = execFileSync(process.execPath, [join(root, "scripts/package.js"), "--debug"]);
  const folder = String(printed).trim().split("\n").at(-1);
  const installer = readdirSync(folder).find((file) => file.endsWith(".deb"));
  const system = join(machine.home, "system");
  execFileSync("dpkg-deb", ["--extract", join(folder, installer), system]);
  rmSync(join(folder, "../../.."), { recursive: true });
  expect(readdirSync(join(system, "usr/lib/Superstep/examples"))).toContain("shop.sql");
  machine.programs = join(system, "usr/bin");

  expect(machine.command("init", "../my shop").status).toBe(0);
  const flow = "../my shop/refund-risk.graph.json";
  expect(machine.superstep("run", flow, "--sample", "Low risk").output.stage).toBe("adopted");
  expect(machine.command("export", flow, "--out", "crate").status).toBe(0);
  expect(machine.read("crate/runtime/crates/superstep/src/lib.rs")).toContain("pub mod prelude");

  const studio = await machine.openStudio([]);
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("approve")).toBe("waiting");
});
