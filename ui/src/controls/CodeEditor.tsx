import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { jinja } from "@codemirror/lang-jinja";
import { json } from "@codemirror/lang-json";
import { rust } from "@codemirror/lang-rust";
import { SQLite, sql } from "@codemirror/lang-sql";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

const LANGUAGES = {
  javascript,
  json,
  rust,
  template: jinja,
  sql: () => sql({ dialect: SQLite }),
  // Close enough for colouring strings, numbers and brackets.
  expression: () => javascriptLanguage,
  text: () => [],
} satisfies Record<string, () => Extension>;

export type Language = keyof typeof LANGUAGES;

const appearance = [
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.bool, tags.null, tags.brace], color: "var(--violet)" },
      { tag: tags.string, color: "var(--green)" },
      { tag: [tags.number, tags.function(tags.variableName)], color: "var(--blue)" },
      { tag: [tags.typeName, tags.macroName], color: "var(--teal)" },
      { tag: [tags.comment, tags.meta], color: "var(--text-faint)" },
    ]),
  ),
  EditorView.theme({
    "&.cm-focused": { outline: "none" },
    // Lines wrap. WebKit would still add a scroll bar, a moment late, and shift the form below.
    ".cm-scroller": { fontFamily: "inherit", lineHeight: "18px", overflowX: "hidden" },
    ".cm-content": { padding: "0", caretColor: "var(--text)", userSelect: "text" },
    ".cm-line": { padding: "0" },
    ".cm-gutters": { background: "none", border: "none", color: "var(--text-faint)" },
    ".cm-lineNumbers .cm-gutterElement": { padding: "0 16px 0 0" },
  }),
  EditorView.lineWrapping,
];

// Mod-Enter is left to the window, where it runs the graph.
const keys = keymap.of([
  ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
  ...historyKeymap,
]);

type Props = {
  label: string;
  language: Language;
  value: string;
  /** Left out, the text is a read-only listing. */
  onChange?: (text: string) => void;
  onBlur?: () => void;
  /** Must keep its identity, or the editor is made anew. */
  extensions?: Extension;
  autoFocus?: boolean;
};

export function CodeEditor(props: Props) {
  const { label, language, value, onChange, onBlur, extensions, autoFocus } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const readOnly = !onChange;
  const currentValue = useEffectEvent(() => value);
  const changed = useEffectEvent((text: string) => text !== value && onChange?.(text));
  const left = useEffectEvent(() => onBlur?.());

  // Before the first paint, so that the form is never seen without its editors.
  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc: currentValue(),
      extensions: [
        appearance,
        extensions ?? [],
        LANGUAGES[language](),
        readOnly ? [EditorState.readOnly.of(true), lineNumbers()] : [history(), keys],
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.domEventObservers({ blur: () => left() }),
        EditorView.updateListener.of((update) => {
          const typed = update.transactions.some((change) => !change.isUserEvent("replace"));
          if (update.docChanged && typed) changed(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    if (autoFocus) {
      editor.focus();
      editor.dispatch({ selection: { anchor: 0, head: editor.state.doc.length } });
    }
    return () => editor.destroy();
  }, [label, language, readOnly, extensions, autoFocus]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    const changes = { from: 0, to: editor.state.doc.length, insert: value };
    editor.dispatch({ changes, userEvent: "replace" });
  }, [value]);

  return <div ref={parent} className={readOnly ? "mono" : "mono input"} />;
}
