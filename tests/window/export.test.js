import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, test } from "./fixture.js";

const DIALOG = "[role=dialog]";

test("the code follows an edit, and lists what stays Jinja", async ({ machine }) => {
  machine.writeGraph("shout", {
    loud: { kind: "transform", input: "string", output: "string", expr: "input | upper" },
  });
  const studio = await machine.openStudio([join(machine.workspace, "shout.graph.json")]);
  await studio.press("Code");
  await eventually(() => studio.panel("Code")).toContain("use superstep");

  await studio.select("loud");
  // A field hands its text over when it is left.
  await studio.fill("expr", "input | lower");
  await studio.press("src/shout.rs");
  await eventually(() => studio.panel("Code")).toContain("input.to_lowercase()");

  await studio.fill("expr", "input | title");
  await studio.press("src/shout.rs");
  await studio.press("Still Jinja");
  await eventually(() => studio.panel("Code")).toContain("Because title is not translated");
});

test("a crate is written, and an edit to it stops the next export", async ({ machine, studio }) => {
  await studio.press("Export");
  await studio.press("src/types.rs");
  await eventually(() => studio.text(`${DIALOG} .cm-content`)).toContain("pub struct");

  await studio.fill("Folder", machine.workspace);
  await studio.press("Write the crate");
  await eventually(() => studio.text("[role=alert]")).toContain(machine.workspace);
  expect(existsSync(join(machine.workspace, "Cargo.toml"))).toBe(false);

  await studio.fill("Folder", "crate");
  await studio.press("Write the crate");
  await eventually(() => studio.text(`${DIALOG} [role=status]`)).toContain("Written to");
  const types = machine.read("crate/src/types.rs");
  expect(types).toContain("pub struct RefundRequest");

  machine.write("crate/src/types.rs", `${types}// mine\n`);
  await studio.press("Write the crate");
  await eventually(() => studio.text(".export-difference")).toContain("-// mine");
  expect(machine.read("crate/src/types.rs")).toContain("// mine");

  await studio.press("Replace");
  await studio.press("Write the crate");
  await eventually(() => studio.text(`${DIALOG} [role=status]`)).toContain("Written to");
  expect(machine.read("crate/src/types.rs")).toBe(types);
  expect(machine.read("crate/src/types.rs.orig")).toContain("// mine");
});

test("building asks first, then shows the compiler's errors or the tests", async ({ machine }) => {
  machine.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  if (process.env.RUSTUP_TOOLCHAIN) machine.env.RUSTUP_TOOLCHAIN = process.env.RUSTUP_TOOLCHAIN;
  // A shared target folder may be locked by another build.
  machine.env.CARGO_TARGET_DIR = join(machine.workspace, "crate/target");
  machine.superstep("export", "refund-risk.graph.json", "--out", "crate");
  // The real dependencies take minutes, and the export's own tests build them.
  const manifest =
    '[package]\nname = "mine"\nedition = "2024"\nautobins = false\nautotests = false\n';
  machine.write("crate/Cargo.toml", `${manifest}[lib]\npath = "mine.rs"\n[workspace]\n`);
  machine.write("crate/mine.rs", 'pub const N: u8 = "one";\n');

  const studio = await machine.openStudio();
  await studio.press("Export");
  await studio.fill("Folder", "crate");
  await studio.press("Build and test");
  await eventually(() => studio.text(".consent")).toContain("cargo build");
  expect(existsSync(join(machine.workspace, "crate/target"))).toBe(false);
  await studio.press("Allow");
  await eventually(() => studio.text("[role=alert]")).toContain("does not build");
  await eventually(() => studio.text("[role=log]")).toContain("mismatched types");

  machine.write("crate/mine.rs", "#[test]\nfn mine_passes() {}\n");
  await studio.press("Build and test");
  await eventually(() => studio.text(`${DIALOG} [role=status]`)).toContain("its tests pass");
  await eventually(() => studio.text("[role=log]")).toContain("mine_passes ... ok");
});
