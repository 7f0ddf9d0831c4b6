import { Braces, Pencil } from "lucide-react";
import { useCallback, useState } from "react";
import { commands, type RunHead } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { CodeEditor } from "../controls/CodeEditor";
import { Empty } from "../controls/Empty";
import { useAttempt } from "../controls/failure";
import { counted } from "../controls/format";
import { Section } from "../controls/Section";
import { useLoaded } from "../controls/useLoaded";
import { parseJson, prettyJson } from "../json/json";
import { ValueView } from "../json/ValueView";
import { useRun } from "../run/store";
import { isStepOf, useFocus } from "../shell/focus";

export function StatePanel() {
  const head = useRun((run) => run.head);
  if (!head)
    return (
      <Empty icon={Braces}>A run's state appears here, and can be edited while it is paused.</Empty>
    );
  return (
    <div className="scroll padded" style={{ paddingTop: 4 }}>
      <RunState head={head} />
    </div>
  );
}

function RunState({ head }: { head: RunHead }) {
  const trail = useFocus((state) => state.trail);
  const chosen = useFocus((state) => state.step);
  const step = useRun(({ steps }) =>
    chosen === null ? steps.findLast((one) => isStepOf(trail, one)) : steps[chosen],
  );
  const current = chosen === null && trail.length <= 1;
  const [editing, setEditing] = useState(false);

  const { id, state_edits: edits } = head;
  // biome-ignore lint/correctness/useExhaustiveDependencies: an edit changes the state, with no new step
  const load = useCallback(
    () => commands.runState(id, current ? null : (step?.id ?? null)),
    [id, current, step, edits],
  );
  const { value, error } = useLoaded(load);
  const editable = current && head.resumable;

  if (!current && !step) return <Empty icon={Braces}>The run has not entered this graph.</Empty>;
  if (error) return <Callout tone="error">{error}</Callout>;
  if (value === undefined) return null;
  if (editing && editable)
    return <StateEditor key={value} run={id} json={value} close={() => setEditing(false)} />;
  const now = edits > 0 ? `State, with ${counted(edits, "edit")}` : "State";
  return (
    <ValueView
      title={current ? now : `State after step ${step?.number}`}
      json={value}
      marked={step?.changed}
      actions={
        editable && (
          <Button look="quiet" icon={Pencil} onClick={() => setEditing(true)}>
            Edit
          </Button>
        )
      }
    />
  );
}

function StateEditor({ run, json, close }: { run: string; json: string; close: () => void }) {
  const [text, setText] = useState(() => prettyJson(parseJson(json)));
  const { attempt, error, busy } = useAttempt();
  const apply = () => attempt(() => commands.editState(run, text).then(close));
  return (
    <div className="pinned-heading">
      <Section
        title="Applying an edit leaves the run paused"
        actions={
          <>
            <Button onClick={close}>Cancel</Button>
            <Button look="primary" disabled={busy} onClick={apply}>
              Apply
            </Button>
          </>
        }
      >
        <div className="stack tight">
          {error && <Callout tone="error">{error}</Callout>}
          <CodeEditor label="State" language="json" value={text} onChange={setText} />
        </div>
      </Section>
    </div>
  );
}
