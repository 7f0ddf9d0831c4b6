// Completion and inline errors for a code field. Rust knows its language and scope by its path.
import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  completionStatus,
  insertCompletionText,
} from "@codemirror/autocomplete";
import { type Diagnostic, linter } from "@codemirror/lint";
import { type Extension, Prec } from "@codemirror/state";
import { type EditorView, keymap, tooltips } from "@codemirror/view";
import { commands } from "../bindings";
import { askAside } from "../editor/store";

/** A name that cannot follow a dot is written in brackets, which replace the dot too. */
const overTheDot = (text: string) => (view: EditorView, _: unknown, from: number, to: number) =>
  view.dispatch(insertCompletionText(view.state, text, from - 1, to));

function completions(path: string[]): CompletionSource {
  return async ({ state, pos, explicit }) => {
    const text = state.doc.toString();
    // Not after a space or a bracket, where a list would be in the way more often than wanted.
    if (!explicit && !/[\p{L}\p{N}_.:|]$/u.test(text.slice(0, pos))) return null;
    const { from, options } = await askAside((file) => commands.complete(file, path, text, pos));
    // A name that is typed out leaves Enter and Escape their usual meaning.
    if (!explicit && options.some(({ label }) => label === text.slice(from, pos))) return null;
    return {
      from,
      options: options.map(({ label, apply, kind, detail, info }) => ({
        label,
        detail,
        apply: apply === null ? undefined : overTheDot(apply),
        info: info ?? undefined,
        boost: kind === "variable" || kind === "field" ? 1 : 0,
      })),
    };
  };
}

async function diagnostics(path: string[], { state }: EditorView): Promise<Diagnostic[]> {
  const text = state.doc.toString();
  if (text.trim() === "") return [];
  const found = await askAside((file) => commands.diagnose(file, path, text));
  return found.map(({ from, to, severity, message, replacement: insert }) => ({
    from,
    to,
    severity,
    message: message.replaceAll("`", ""),
    actions:
      insert === null
        ? []
        : [
            {
              name: `Change to ${insert}`,
              apply(view, start, end) {
                view.dispatch({ changes: { from: start, to: end, insert } });
                view.focus();
              },
            },
          ],
  }));
}

/** `keys` act only while no list of completions takes them. */
export function assistance(path: string[], keys: Record<string, () => void> = {}): Extension {
  const bindings = Object.entries(keys).map(([key, act]) => ({
    key,
    run({ state }: EditorView) {
      if (completionStatus(state) === "active") return false;
      act();
      return true;
    },
  }));
  return [
    Prec.highest(keymap.of([{ key: "Tab", run: acceptCompletion }, ...bindings])),
    autocompletion({ override: [completions(path)], icons: false }),
    linter((view) => diagnostics(path, view), { delay: 250 }),
    // Panels and the canvas would clip or scale them.
    tooltips({ parent: document.body }),
  ];
}
