import { Braces, FileCode, FilePen } from "lucide-react";
import { useEffect, useState } from "react";
import { commands, type Generated, type Untranslated } from "../bindings";
import { Callout } from "../controls/Callout";
import { CodeEditor, type Language } from "../controls/CodeEditor";
import { messageOf } from "../controls/failure";
import { withCode } from "../controls/withCode";
import { useCurrentGraph, useGraph } from "../editor/store";
import { revealChanges } from "./revealChanges";
import "./export.css";

const LANGUAGES: Record<string, Language> = {
  rs: "rust",
  json: "json",
  sql: "sql",
  js: "javascript",
  jinja: "template",
};
/** Edits that follow each other faster than this share one preview. */
const SETTLE_MS = 150;
/** No file has this path. */
const JINJA = "/jinja";

/** The crate as the graph now stands. While the graph has errors, the last good one stays. */
function useGenerated(file: string) {
  const edits = `${useGraph(file)?.revision} ${useCurrentGraph()?.revision}`;
  const [state, setState] = useState<{ generated?: Generated; error?: string }>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: Rust has the graph; `edits` says when it changed
  useEffect(() => {
    let wanted = true;
    const load = () =>
      commands.previewExport(file).then(
        (generated) => wanted && setState({ generated }),
        (failure) => wanted && setState((last) => ({ ...last, error: messageOf(failure) })),
      );
    const timer = setTimeout(load, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [file, edits]);
  return state;
}

export function Preview({ file }: { file: string }) {
  const { generated, error } = useGenerated(file);
  const [chosen, setChosen] = useState<string>();
  const { files = [], untranslated = [] } = generated ?? {};
  const listsJinja = chosen === JINJA && untranslated.length > 0;
  const shown = listsJinja ? undefined : (files.find(({ path }) => path === chosen) ?? files[0]);
  return (
    <div className="export-files">
      <ul className="scroll rows" aria-label="Files">
        {untranslated.length > 0 && (
          <li>
            <button
              type="button"
              className="list-row"
              name="Still Jinja"
              aria-current={listsJinja}
              onClick={() => setChosen(JINJA)}
            >
              <Braces className="faint" />
              <span className="clip grow">Still Jinja</span>
              <span className="badge" data-tone="warning">
                {untranslated.length}
              </span>
            </button>
          </li>
        )}
        {files.map(({ path, is_stub }) => (
          <li key={path}>
            <button
              type="button"
              className="list-row"
              title={path}
              aria-current={path === shown?.path}
              onClick={() => setChosen(path)}
            >
              {is_stub ? <FilePen className="faint" /> : <FileCode className="faint" />}
              <span className="clip">{path}</span>
            </button>
          </li>
        ))}
      </ul>
      <div key={shown?.path} className="scroll stack padded">
        {error && <Callout tone="error">{error}</Callout>}
        {!generated && !error && <p className="faint">Writing the code…</p>}
        {shown?.is_stub && (
          <Callout tone="note">This file is yours to write. Export creates it once.</Callout>
        )}
        {listsJinja && <StillJinja all={untranslated} />}
        {shown && (
          <div data-stale={error !== undefined}>
            <CodeEditor
              label={shown.path}
              language={LANGUAGES[shown.path.split(".").at(-1) ?? ""] ?? "text"}
              value={shown.text}
              extensions={revealChanges}
            />
          </div>
        )}
      </div>
    </div>
  );
}

function StillJinja({ all }: { all: Untranslated[] }) {
  return (
    <>
      <p className="faint">
        These have no faithful translation into Rust, so the crate interprets them.
      </p>
      {all.map(({ file, node, field, source, reason }) => (
        <section key={[file, node, field, source].join("/")} className="export-jinja">
          <div className="row">
            <strong>{node}</strong>
            <span className="grow">{field}</span>
            <span className="faint">{file}</span>
          </div>
          <pre className="mono">{source}</pre>
          <p className="faint">Because {withCode(reason)}.</p>
        </section>
      ))}
    </>
  );
}
