import { FolderOutput } from "lucide-react";
import type { Change, ChangeKind, ExportReport } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { Segmented } from "../controls/Select";

export const KEEP = "Keep mine";
export const OVERWRITE = "Replace";
/** What the user has decided for each edited file, by path. */
export type Decisions = Record<string, string | undefined>;

const MARKS: Record<ChangeKind, [label: string, tone: string]> = {
  create: ["added", "done"],
  update: ["changed", "data"],
  remove: ["removed", "error"],
  edited: ["edited by you", "warning"],
};
const LINE_TONES: Record<string, string> = { "+": "done", "-": "error", "@": "note" };

type Props = {
  report: ExportReport | undefined;
  decisions: Decisions;
  onDecide(decisions: Decisions): void;
};

export function Changes({ report, decisions, onDecide }: Props) {
  if (!report)
    return <Empty icon={FolderOutput}>Write the crate to see what changes in its folder.</Empty>;
  const { folder, written, changes } = report;
  const isCarried = ({ path }: Change) => written && path.startsWith("runtime/");
  const carried = changes.filter(isCarried).length;
  const shown = changes.filter((change) =>
    written ? !isCarried(change) : change.kind === "edited",
  );
  return (
    <div className="scroll stack padded grow">
      {written ? (
        <Callout tone="done">
          {changes.length > 0 ? "Written to" : "Already up to date:"} <code>{folder}</code>
        </Callout>
      ) : (
        <Callout tone="warning">
          Nothing was written, because you edited {shown.length === 1 ? "this file" : "these files"}{" "}
          since the last export. Decide for each, then write again. A file that is replaced is first
          copied to <code>NAME.orig</code>.
        </Callout>
      )}
      <div className="export-changes">
        {shown.map(({ path, kind, difference }) => (
          <section key={path} aria-label={path}>
            <header className="row">
              <span>
                <span className="badge" data-tone={MARKS[kind][1]}>
                  {MARKS[kind][0]}
                </span>
              </span>
              <span className="mono clip grow">{path}</span>
              {kind === "edited" && (
                <Segmented
                  label={`What to do with ${path}`}
                  options={[KEEP, OVERWRITE]}
                  value={decisions[path]}
                  onChange={(decision) => onDecide({ ...decisions, [path]: decision })}
                />
              )}
            </header>
            {difference && <Difference text={difference} />}
          </section>
        ))}
      </div>
      {carried > 0 && (
        <p className="faint">And {carried} of the library's files, under runtime/.</p>
      )}
    </div>
  );
}

function Difference({ text }: { text: string }) {
  return (
    <pre className="mono export-difference">
      {text
        .trimEnd()
        .split("\n")
        .map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines have no identity but their place
          <span key={index} data-tone={LINE_TONES[line.charAt(0)]}>
            {line}
          </span>
        ))}
    </pre>
  );
}
