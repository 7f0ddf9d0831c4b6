import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

/** Scrolls to the last place where new text differs from the old; the first is often an import. */
export const revealChanges = EditorState.transactionExtender.of(
  ({ docChanged, startState, newDoc }) => {
    if (!docChanged) return null;
    const [before, after] = [startState.doc.toString(), newDoc.toString()];
    let same = 0;
    while (same < after.length && before.at(-1 - same) === after.at(-1 - same)) same += 1;
    return { effects: EditorView.scrollIntoView(after.length - same, { y: "center" }) };
  },
);
