// Nodes travel as text on the system's clipboard, so they paste into other graphs and windows.
import { commands, type Outline, type Position } from "../bindings";
import { showToast } from "../controls/toast";
import { afterEdits, inCurrentFile } from "../editor/store";
import { deleteSelection, editDrawing } from "./editing";
import { freePlace } from "./layout";
import { selectionIn } from "./selection";

/** A page may read the clipboard only when the paste key is pressed. A menu pastes this instead. */
export let lastCopied: string | undefined;

/** The write starts at once, while the key press or the click still permits it. */
function write(text: Promise<string>) {
  const blob = text.then((ready) => new Blob([ready], { type: "text/plain" }));
  return Promise.all([
    text,
    navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]),
  ]);
}

export async function copySelection(outline: Outline) {
  const { nodes, notes } = selectionIn(outline);
  [lastCopied] = await write(
    inCurrentFile((file) => commands.copySelection(file, { nodes, notes })),
  );
}

export async function cutSelection(outline: Outline) {
  await copySelection(outline);
  await deleteSelection(outline);
}

export function paste(outline: Outline, text: string, near: Position) {
  return editDrawing(outline, { type: "paste", text, position: freePlace(outline, near) });
}

export async function copyAsMermaid(file: string) {
  await write(afterEdits(() => commands.graphMermaid(file)));
  showToast({ tone: "done", message: "The Mermaid diagram is on the clipboard." });
}
