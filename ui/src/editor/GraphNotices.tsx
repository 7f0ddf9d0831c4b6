import type { GraphView } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { unpin } from "../inspector/trials";
import { resolveConflict, save } from "./store";

/** What the user must know about the graph before editing or running it. */
export function GraphNotices({ view }: { view: GraphView }) {
  const { file, conflict, recovered, pins } = view;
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
              <Button onClick={() => resolveConflict("disk")}>Load from disk</Button>
              <Button onClick={() => resolveConflict("mine")}>Keep mine</Button>
            </>
          }
        >
          {file} changed on disk while you had unsaved edits.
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
export function Unreadable({ view: { file, problems, excerpt } }: { view: GraphView }) {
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
