import { CircleDot, CircleOff, Pencil, Plus, X } from "lucide-react";
import { Button, IconButton } from "../controls/Button";
import { Checkbox } from "../controls/Checkbox";
import { Empty } from "../controls/Empty";
import { breakOnField, editBreakpoint } from "./BreakpointDialog";
import {
  type Mark,
  putMark,
  removeMark,
  setMarks,
  spotOf,
  toggleMark,
  useMarks,
} from "./breakpoints";

export function BreakpointsPanel() {
  const marks = useMarks();
  const placed = marks.filter(({ at }) => at.type !== "error");
  return (
    <>
      <div className="subbar">
        <Checkbox
          label="Pause on an error"
          checked={placed.length < marks.length}
          onChange={() => toggleMark({ type: "error" })}
        />
        <span className="grow" />
        <Button look="quiet" icon={Plus} onClick={() => breakOnField("")}>
          Pause on a state change
        </Button>
        <IconButton
          icon={CircleOff}
          label="Remove all breakpoints"
          disabled={marks.length === 0}
          onClick={() => setMarks([])}
        />
      </div>
      {placed.length === 0 ? (
        <Empty icon={CircleDot}>
          Click a card's left corner, or press F9. Shift+F9 adds a condition.
        </Empty>
      ) : (
        <ul className="scroll rows">
          {placed.map((mark) => (
            <MarkRow key={spotOf(mark.at)} {...mark} />
          ))}
        </ul>
      )}
    </>
  );
}

function MarkRow({ at, enabled }: Mark) {
  if (at.type === "error") return null;
  const label =
    at.type === "state"
      ? `When state.${at.field} changes${at.graph && ` in ${at.graph}`}`
      : `${at.type === "before" ? "Before" : "After"} ${at.node}`;
  return (
    <li className="list-row with-tools">
      <Checkbox
        label={label}
        checked={enabled}
        onChange={() => putMark({ at, enabled: !enabled })}
      />
      <code className="grow clip faint">{at.condition && `if ${at.condition}`}</code>
      <IconButton icon={Pencil} label={`Edit: ${label}`} onClick={() => editBreakpoint(at)} />
      <IconButton icon={X} label={`Remove: ${label}`} onClick={() => removeMark(at)} />
    </li>
  );
}
