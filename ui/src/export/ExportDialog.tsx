import { FileCode, FolderOpen } from "lucide-react";
import { useCallback, useState } from "react";
import { commands, type GraphView } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { CodeEditor, type Language } from "../controls/CodeEditor";
import { Dialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { useLoaded } from "../controls/useLoaded";

const LANGUAGES: Record<string, Language> = { rs: "rust", json: "json", sql: "sql" };

export function ExportDialog({ graph }: { graph: GraphView }) {
  const preview = useLoaded(useCallback(() => commands.previewExport(graph.file), [graph.file]));
  const [chosen, setChosen] = useState<string>();
  const [folder, setFolder] = useState(graph.export_folder);
  const [written, setWritten] = useState<string>();
  const { attempt, error, busy } = useAttempt();

  const files = preview.value ?? [];
  const longestRust = files
    .filter(({ path }) => path.endsWith(".rs"))
    .sort((a, b) => b.text.length - a.text.length)[0];
  const shown = files.find(({ path }) => path === chosen) ?? longestRust;
  const failure = error ?? preview.error;

  async function browse() {
    setFolder((await commands.pickFolder("Export into an empty folder")) ?? folder);
  }
  async function write() {
    setWritten(undefined);
    setWritten(await commands.exportGraph(graph.file, folder));
  }

  return (
    <Dialog title={`Export ${graph.outline?.name} as a Rust crate`} look="wide">
      <div className="export-files">
        <ul className="scroll rows" aria-label="Files">
          {files.map(({ path }) => (
            <li key={path}>
              <button
                type="button"
                className="list-row"
                title={path}
                aria-current={path === shown?.path}
                onClick={() => setChosen(path)}
              >
                <FileCode className="faint" />
                <span className="clip">{path}</span>
              </button>
            </li>
          ))}
        </ul>
        <div key={shown?.path} className="scroll padded">
          {shown && (
            <CodeEditor
              label={shown.path}
              language={LANGUAGES[shown.path.split(".").at(-1) ?? ""] ?? "text"}
              value={shown.text}
            />
          )}
        </div>
      </div>
      <div className="stack padded">
        {failure && <Callout tone="error">{failure}</Callout>}
        {written && (
          <Callout tone="done">
            Written to <code>{written}</code>. Run it there with{" "}
            <code>cargo run -- --input JSON</code>.
          </Callout>
        )}
        <div className="row">
          <input
            className="input"
            aria-label="Folder"
            spellCheck={false}
            value={folder}
            onChange={(event) => setFolder(event.target.value)}
          />
          <IconButton icon={FolderOpen} label="Choose a folder" onClick={browse} />
          <Button
            look="primary"
            disabled={busy || !preview.value || !folder.trim()}
            onClick={() => attempt(write)}
          >
            {busy ? "Writing…" : "Write the crate"}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
