// A field becomes an edit when it is left. Until then Rust keeps its text, so that it cannot be lost.
import { commands, type Edit } from "../bindings";
import { afterEdits } from "../editor/store";
import { currentFile, useFocus } from "../shell/focus";

const EVERY_MS = 300;

let latest: { file: string; edit: Edit } | undefined;
let isDue = false;

const tell = (file: string, edit: Edit | null) => afterEdits(() => commands.noteTyping(file, edit));

/** `path` is the field's place in the file of the graph on the canvas. */
export function keepTyping(path: string[], text: string) {
  const file = currentFile(useFocus.getState()) ?? "";
  latest = { file, edit: { type: "set_at", path, value: JSON.stringify(text) } };
  if (isDue) return;
  isDue = true;
  setTimeout(() => {
    isDue = false;
    if (latest) tell(latest.file, latest.edit);
  }, EVERY_MS);
}

/** Called after the field's own edit has been sent. */
export function endTyping() {
  if (latest) tell(latest.file, null);
  latest = undefined;
}
