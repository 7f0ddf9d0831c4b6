import { Hand, Plus } from "lucide-react";
import type { MouseEvent } from "react";
import { useShallow } from "zustand/react/shallow";
import type { Attachment, OutlineNode, Attached as Owner } from "../bindings";
import { KindIcon } from "../canvas/KindIcon";
import { counted } from "../controls/format";
import { showPicker } from "../controls/picker";
import { StatusIcon } from "../controls/Status";
import { ProblemIcon } from "../editor/Problems";
import { useFileDrawing } from "../editor/useDrawing";
import { useRun } from "../run/store";
import { isWithin, joinPath, useFocus } from "../shell/focus";
import { activityOf, workUnder } from "./activity";
import { askToAttach } from "./adding";
import { drawingOf, hostPath } from "./inside";
import { choosePart, enterPart, keyOf, problemsAt, useChosenPart } from "./parts";
import { MOST_ROWS } from "./tray";
import "./agents.css";

const ROLES = { agent: "sub-agent", tool: "tool", server: "MCP server" };

/** The card's own handlers would select or enter the whole node. */
const alone = (action: () => unknown) => (event: MouseEvent) => {
  event.stopPropagation();
  action();
};

/** The tools and sub-agents that hang below a card. */
export function Attached({ node }: { node: OutlineNode }) {
  return node.attached && <Tray owner={node.attached} />;
}

function Tray({ owner }: { owner: Owner }) {
  const { outline, editable } = useFileDrawing();
  const { parts } = owner;
  const shown = parts.length > MOST_ROWS ? parts.slice(0, MOST_ROWS - 1) : parts;
  const listAll = () =>
    showPicker(
      `Attached to ${owner.path}`,
      parts.map(({ name, kind, description, field }) => ({
        name,
        icon: <KindIcon kind={kind} />,
        detail: description ?? undefined,
        pick: () => choosePart(field),
      })),
    );
  return (
    <>
      {parts.length > 0 && (
        <div className="tray nodrag">
          {shown.map((part) => (
            <Row key={keyOf(part.field)} {...{ part, owner }} />
          ))}
          {shown.length < parts.length && (
            <button type="button" className="row faint" onClick={alone(listAll)}>
              {parts.length - shown.length} more
            </button>
          )}
        </div>
      )}
      {editable && outline && !owner.is_built_in && (
        <button
          type="button"
          className="attach nodrag"
          title="Attach a tool or a sub-agent"
          aria-label={`Attach to ${owner.path}`}
          onClick={alone(() => askToAttach(outline, owner))}
        >
          <Plus />
        </button>
      )}
    </>
  );
}

/** What hangs on a part in its turn, which shows only once it is entered. */
function holdings(parts: Attachment[]) {
  const agents = parts.filter(({ role }) => role === "agent").length;
  const counts = [
    [agents, "agent"],
    [parts.length - agents, "tool"],
  ] as const;
  return counts.flatMap(([count, noun]) => (count > 0 ? counted(count, noun) : [])).join(", ");
}

function Row({ part, owner }: { part: Attachment; owner: Owner }) {
  const { outline, problems } = useFileDrawing();
  const inside = drawingOf(outline, part.path)?.agent;
  const own = problemsAt(problems, part.field);
  const trail = useFocus((state) => state.trail);
  const asOf = useFocus((state) => state.step);
  const path = joinPath(hostPath(trail.at(-1)), owner.path);
  const { status, count, span } = useRun(
    useShallow(({ spans, head }) => {
      const work = workUnder(spans, path).filter((one) => {
        const step = one.step ?? spans[one.parent ?? -1]?.step ?? Infinity;
        return isWithin(trail, one) && step <= (asOf ?? Infinity);
      });
      return activityOf(part, owner.parts, path, work, asOf === null ? head : null);
    }),
  );
  return (
    <button
      type="button"
      className="row"
      aria-label={`${ROLES[part.role]} ${part.name}`}
      aria-pressed={useChosenPart() === keyOf(part.field)}
      title={part.description ?? undefined}
      data-status={status}
      onClick={alone(() => choosePart(part.field, span))}
      onDoubleClick={alone(() => (part.file ?? inside) && enterPart(part))}
    >
      <KindIcon kind={part.kind} />
      <span className="clip">{part.name}</span>
      {part.approval && <Hand className="faint" role="img" aria-label="Needs approval" />}
      <span className="grow" />
      {own.length > 0 && <ProblemIcon problems={own} />}
      {count > 1 && <span className="figure">×{count}</span>}
      {status ? (
        <StatusIcon status={status} />
      ) : (
        <span className="figure">{holdings(inside?.parts ?? []) || ROLES[part.role]}</span>
      )}
    </button>
  );
}
