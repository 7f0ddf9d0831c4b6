import { Equal, Play } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { commands } from "../bindings";
import type { Language } from "../controls/CodeEditor";
import { messageOf } from "../controls/failure";
import { askAside } from "../editor/store";
import { parseJson, prettyJson } from "../json/json";
import { withConsent } from "../trust/withConsent";
import { assistance } from "./assistance";
import { TextField } from "./TextField";

type Props = {
  label: string;
  language: Language;
  /** The field's place in the graph's file. */
  path: string[];
  value: string;
  onCommit(text: string): void;
};

/** Code of the graph on the canvas, with completion, inline errors and a preview of its value. */
export function CodeField({ path: steps, ...field }: Props) {
  const place = JSON.stringify(steps);
  const path = useMemo((): string[] => JSON.parse(place), [place]);
  const extensions = useMemo(() => assistance(path), [path]);
  const [typed, setTyped] = useState<{ text: string; over: string }>();
  // The preview stays once it has appeared: going away on blur would move what is being clicked.
  const [visited, setVisited] = useState(false);
  const text = typed?.over === field.value ? typed.text : field.value;
  const runs = field.language === "sql" || field.language === "javascript";
  return (
    <div className="code-field" onFocusCapture={() => setVisited(true)}>
      <TextField
        {...field}
        path={path}
        extensions={extensions}
        onType={(now) => setTyped({ text: now, over: field.value })}
      />
      {(visited || runs) && <Preview path={path} text={text} onRequest={runs} />}
    </div>
  );
}

type Shown = { text: string; basis?: string; tone: "value" | "error" | "none" };

async function previewOf(path: string[], text: string): Promise<Shown> {
  if (text.trim() === "") return { text: "Ctrl+Space lists what you can use.", tone: "none" };
  const preview = await askAside((file) => commands.preview(file, path, text));
  if (preview.type === "none") return { text: preview.reason, tone: "none" };
  const { basis } = preview;
  if (preview.type === "error") return { text: preview.message, basis, tone: "error" };
  const shown = preview.type === "text" ? preview.text : prettyJson(parseJson(preview.json));
  return { text: shown, basis, tone: "value" };
}

const failed = (failure: unknown): Shown => ({ text: messageOf(failure), tone: "error" });
const SETTLE_MS = 200;

/** One line until it is clicked. Scripts and queries really run, so only `onRequest`. */
function Preview({ path, text, onRequest }: { path: string[]; text: string; onRequest: boolean }) {
  const [result, setResult] = useState<Shown & { of: string }>();
  const [open, setOpen] = useState(false);

  useEffect(() => {
    if (onRequest) return;
    let wanted = true;
    const timer = setTimeout(async () => {
      const next = await previewOf(path, text).catch(failed);
      if (wanted) setResult({ ...next, of: text });
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, text, onRequest]);

  async function request() {
    const next = await withConsent(() => previewOf(path, text)).catch(failed);
    if (next) setResult({ ...next, of: text });
    setOpen(true);
  }

  if (onRequest && result?.of !== text) {
    return (
      <button type="button" className="preview" onClick={request}>
        <Play /> Preview
      </button>
    );
  }
  const basis = result?.basis?.replaceAll("`", "");
  return (
    <button
      type="button"
      className="preview"
      data-shows={result?.tone}
      aria-label="Preview"
      aria-expanded={open}
      title={basis && `On ${basis}`}
      onClick={() => setOpen(!open)}
    >
      <Equal />
      <span className="grow">
        {result?.tone === "value" ? <code>{result.text}</code> : result?.text.replaceAll("`", "")}
        {open && basis && <span className="preview-basis">On {basis}</span>}
      </span>
    </button>
  );
}
