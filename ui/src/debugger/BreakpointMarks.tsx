import { Equal } from "lucide-react";
import { editBreakpoint } from "./BreakpointDialog";
import { atNode, type Side, toggleMark, useMark } from "./breakpoints";
import "./marks.css";

/** The dots on a card's corners: above for a pause before its node, below for one after. */
export function BreakpointMarks({ node }: { node: string }) {
  return (
    <>
      <Dot node={node} side="before" />
      <Dot node={node} side="after" />
    </>
  );
}

function Dot({ node, side }: { node: string; side: Side }) {
  const at = atNode(node, side);
  const mark = useMark(at);
  const condition = mark && "condition" in mark.at && mark.at.condition;
  return (
    <button
      type="button"
      className="breakpoint nodrag"
      tabIndex={-1}
      title={`Pause ${side} this node${condition ? ` if ${condition}` : ". Right-click for a condition"}`}
      aria-label={`Breakpoint ${side} ${node}`}
      aria-pressed={mark !== undefined}
      data-side={side}
      data-off={mark?.enabled === false}
      onClick={(event) => {
        event.stopPropagation();
        toggleMark(at);
      }}
      onContextMenu={(event) => {
        event.preventDefault();
        event.stopPropagation();
        editBreakpoint(at);
      }}
    >
      {condition && <Equal />}
    </button>
  );
}
