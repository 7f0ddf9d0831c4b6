// What a failed test leaves behind, so that a failure seen only in CI can be understood.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs in the page. */
function describePage() {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read).join(", ");
  // biome-ignore lint/performance/useDomNodeTextContent: only rendered text is what a user sees
  const text = (element) => element.innerText.replace(/\s+/g, " ");
  return {
    focus: document.activeElement?.cloneNode().outerHTML ?? "",
    alerts: all("[role=alert]", text),
    dialogs: all("[role=dialog]", text),
    nodes: all(".react-flow__node", ({ dataset }) => dataset.id),
    wires: all(".wire", ({ dataset }) => dataset.id),
    panels: all("[role=tabpanel]", text),
  };
}

/** Saves a screenshot, the page's markup and the app's log, and prints the gist. */
export async function keepEvidence(test, browser, log) {
  const folder = join(tmpdir(), "superstep-failures", test.replace(/\W+/g, "-").slice(0, 80));
  mkdirSync(folder, { recursive: true });
  const complaints = readFileSync(log, "utf8");
  writeFileSync(join(folder, "app.log"), complaints);
  writeFileSync(join(folder, "page.html"), await browser.getPageSource());
  const gist = { ...(await browser.execute(describePage)), log: complaints.trim().slice(-400) };
  const lines = Object.entries(gist).map(([name, text]) => `  ${name}: ${text.slice(0, 400)}`);
  console.error([`The window when "${test}" failed (more in ${folder}):`, ...lines].join("\n"));
  await browser.saveScreenshot(join(folder, "window.png"));
}
