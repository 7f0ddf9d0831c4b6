import { FileX } from "lucide-react";
import type { GraphView, OnDisk } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { unpin } from "../inspector/trials";
import { resolveConflict, save, undo } from "./store";

/** What happened to the file, and the choice that gives way to it. */
const CONFLICTS: Record<OnDisk, { what: string; yielding: string }> = {
  graph: { what: "changed on disk", yielding: "Load from disk" },
  unreadable: {
    what: "changed on disk into something that cannot be read, such as a half-done merge,",
    yielding: "Show the fault",
  },
  missing: { what: "was deleted or moved", yielding: "Discard mine" },
};

/** What the user must know about the graph before editing or running it. */
export function GraphNotices({ view }: { view: GraphView }) {
  const { file, conflict, recovered, pins } = view;
  const { what, yielding } = CONFLICTS[view.on_disk];
  const pinned = pins.map((pin) => {
    const name = pin.file === file ? `\`${pin.node}\`` : `\`${pin.node}\` in ${pin.file}`;
    return pin.stale ? `${name} (stale)` : name;
  });
  return (
    <>
      {conflict && (
        <Callout
          tone="warning"
          actions={
            <>
              <Button onClick={() => resolveConflict("disk")}>{yielding}</Button>
              <Button onClick={() => resolveConflict("mine")}>Keep mine</Button>
            </>
          }
        >
          {file} {what} while you had unsaved edits.
        </Callout>
      )}
      {recovered && !conflict && (
        <Callout
          tone="note"
          actions={
            <>
              <Button onClick={() => resolveConflict("disk")}>Discard them</Button>
              <Button onClick={save}>Save them</Button>
            </>
          }
        >
          Your unsaved edits from last time are back.
        </Callout>
      )}
      {pins.length > 0 && (
        <Callout
          tone={pins.some(({ stale }) => stale) ? "warning" : "note"}
          actions={<Button onClick={() => pins.forEach(unpin)}>Unpin all</Button>}
        >
          {`Runs in the studio use the pinned output of ${pinned.join(", ")}.`}
        </Callout>
      )}
    </>
  );
}

/** In place of the canvas, for a file that does not parse. */
export function Unreadable({ view }: { view: GraphView }) {
  const { file, problems, excerpt } = view;
  if (view.on_disk === "missing") {
    return (
      <Empty icon={FileX}>
        <p>{file} was deleted or moved. It reloads here if it comes back.</p>
        {view.can_undo && <Button onClick={undo}>Bring it back, unsaved</Button>}
      </Empty>
    );
  }
  return (
    <div className="unreadable stack">
      <h2 className="title">{file} cannot be read</h2>
      {problems.map(({ line, column, message }) => (
        <Callout key={message} tone="error">
          {line ? `line ${line}${column ? `, column ${column}` : ""}: ${message}` : message}
        </Callout>
      ))}
      {excerpt.length > 0 && (
        <pre className="mono">
          {excerpt.map(({ line, text }) => (
            <div key={line} data-line={line} data-faulty={problems.some((p) => p.line === line)}>
              {text}
            </div>
          ))}
        </pre>
      )}
      <p className="faint">It is left untouched. Fix it in a text editor, and it reloads here.</p>
    </div>
  );
}
