import { useState } from "react";
import { type Breakpoint, commands } from "../bindings";
import { Button } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { Segmented } from "../controls/Select";
import { Field } from "../form/Field";
import { FormDialog, TextInput } from "../shell/FormDialog";
import { currentPath, useFocus } from "../shell/focus";
import { existing, putMark, removeMark } from "./breakpoints";
import { ExpressionInput } from "./ExpressionInput";

type Conditional = Exclude<Breakpoint, { type: "error" }>;

const SEES = { before: "`input`", after: "`output`", state: "`old`, `new`" };

export function editBreakpoint(at: Conditional) {
  const set = existing(at);
  showDialog(<BreakpointDialog initial={set && set.type !== "error" ? set : at} isSet={!!set} />);
}

export const breakOnField = (field: string) =>
  editBreakpoint({
    type: "state",
    graph: currentPath(useFocus.getState()),
    field,
    condition: null,
  });

function BreakpointDialog({ initial, isSet }: { initial: Conditional; isSet: boolean }) {
  const [at, setAt] = useState(initial);
  async function save() {
    const condition = at.condition?.trim() || null;
    if (condition) await commands.checkCondition(condition);
    const named = at.type === "state" ? { ...at, field: at.field.trim() } : at;
    await putMark({ at: { ...named, condition }, enabled: true }, initial);
  }
  return (
    <FormDialog
      title={at.type === "state" ? "Pause when the state changes" : `Pause at ${at.node}`}
      verb="Set the breakpoint"
      ready={at.type !== "state" || at.field.trim() !== ""}
      submit={save}
      aside={(run) =>
        isSet && <Button onClick={() => run(() => removeMark(initial))}>Remove</Button>
      }
    >
      {at.type === "state" && (
        <Field name="Field" help="A name in the state; dots lead inside it.">
          <TextInput label="Field" value={at.field} onChange={(field) => setAt({ ...at, field })} />
        </Field>
      )}
      <Field
        name="Condition"
        note="optional"
        help={`An expression that sees ${SEES[at.type]}, \`state\`, \`start\` and \`nodes\`.`}
      >
        <ExpressionInput
          node={at.type === "state" ? undefined : at.node}
          label="Condition"
          placeholder="Always"
          value={at.condition ?? ""}
          onChange={(condition) => setAt({ ...at, condition })}
        />
      </Field>
      {at.type !== "state" && (
        <Segmented
          label="When"
          options={["Before it runs", "After it runs"]}
          value={at.type === "before" ? "Before it runs" : "After it runs"}
          onChange={(when) => setAt({ ...at, type: when === "After it runs" ? "after" : "before" })}
        />
      )}
    </FormDialog>
  );
}
