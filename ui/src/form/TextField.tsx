import type { Extension } from "@codemirror/state";
import { createContext, use, useState } from "react";
import type { Language } from "../controls/CodeEditor";
import { CodeEditor } from "../shell/later";
import { endTyping, keepTyping } from "./typing";

type Props = {
  label: string;
  value: string;
  /** With a language the field is a code editor of as many lines as it needs. */
  language?: Language;
  placeholder?: string;
  extensions?: Extension;
  autoFocus?: boolean;
  /** Its place in the graph's file, if it has one. */
  path?: string[] | null;
  onType?: (text: string) => void;
  onCommit: (text: string) => void;
};

/** True where what is shown beside the fields must follow every key, and nothing is undone by step. */
export const CommitsAsTyped = createContext(false);

/** Text that is handed over on Enter or on leaving the field, so that one edit is one undo step. */
export function TextField(props: Props) {
  const { label, value, language, placeholder, extensions, autoFocus, path, onType, onCommit } =
    props;
  // A committed draft stays in view until the value answers: a refused edit loses no typing.
  const [draft, setDraft] = useState<{ text: string; committed: boolean }>();
  const [seen, setSeen] = useState(value);
  if (seen !== value) {
    setSeen(value);
    if (draft?.committed) setDraft(undefined);
  }

  const commitsAsTyped = use(CommitsAsTyped);
  const text = draft?.text ?? value;
  function type(typed: string) {
    setDraft({ text: typed, committed: false });
    if (path) keepTyping(path, typed);
    onType?.(typed);
    if (commitsAsTyped) onCommit(typed);
  }
  function commit() {
    if (draft && !draft.committed) {
      setDraft(text === value ? undefined : { text, committed: true });
      if (text !== value) onCommit(text);
    }
    if (path) endTyping();
  }

  // An <input> would drop the line breaks of a value that has some.
  if (language || value.includes("\n")) {
    return (
      <CodeEditor
        label={label}
        language={language ?? "text"}
        value={text}
        extensions={extensions}
        onChange={type}
        onBlur={commit}
      />
    );
  }
  return (
    <input
      className="input"
      aria-label={label}
      placeholder={placeholder}
      spellCheck={false}
      // biome-ignore lint/a11y/noAutofocus: set only on a field that the user has just asked for
      autoFocus={autoFocus}
      value={text}
      onChange={(event) => type(event.target.value)}
      onBlur={commit}
      onKeyDown={({ key }) => {
        if (key === "Enter") commit();
        if (key === "Escape") setDraft(undefined);
      }}
    />
  );
}

/** Hands over whatever is being typed, before a shortcut acts on it. */
export function commitTyping() {
  const field = document.activeElement;
  if (!(field instanceof HTMLElement)) return;
  field.blur();
  field.focus();
}
