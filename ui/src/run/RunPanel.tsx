import { Crosshair, StepForward, X } from "lucide-react";
import type { RunError, RunHead } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { StatusBadge } from "../controls/Status";
import { withCode } from "../controls/withCode";
import { InterruptForm } from "../debugger/InterruptForm";
import { revealNode } from "../shell/navigation";
import { resumeRun } from "./actions";
import { InputForm } from "./InputForm";
import { PayloadView } from "./PayloadView";
import { closeRun, useRun } from "./store";

/** The inspector's Run tab: what the open run needs, or the form that starts one. */
export function RunPanel() {
  const head = useRun((run) => run.head);
  if (!head) return <InputForm />;
  const over = head.status === "completed" || head.status === "failed";
  return (
    <div className="ruled">
      <RunCard head={head} />
      {over ? <InputForm /> : <PayloadView title="Input" payload={head.input} />}
    </div>
  );
}

function RunCard({ head }: { head: RunHead }) {
  const questions = head.interrupts.filter(({ kind }) => kind !== "pause");
  return (
    <div className="stack" data-run-status={head.status}>
      <div className="row">
        <StatusBadge status={head.status} />
        <code className="grow clip faint" style={{ userSelect: "text" }} title="The run's id">
          {head.id}
        </code>
        <IconButton icon={X} label="Close the run" onClick={closeRun} />
      </div>
      <RunFailure error={head.error} />
      {head.status === "crashed" && (
        <p>The process that was running this ended. It can go on from its last step.</p>
      )}
      {head.status === "paused" && head.next.length > 0 && (
        <p className="prose">
          Paused before <strong>{[...new Set(head.next)].join(", ")}</strong>.
        </p>
      )}
      {questions.map((interrupt) => (
        <InterruptForm key={interrupt.id} run={head.id} interrupt={interrupt} />
      ))}
      {head.resumable && questions.length === 0 && (
        <Button look="primary" icon={StepForward} onClick={() => resumeRun("run")}>
          Continue
        </Button>
      )}
    </div>
  );
}

export function RunFailure({ error }: { error: RunError | null }) {
  if (!error) return null;
  const { node, message } = error;
  return (
    <Callout
      tone="error"
      actions={
        node && (
          <IconButton icon={Crosshair} label={`Go to ${node}`} onClick={() => revealNode(node)} />
        )
      }
    >
      {node && <strong>{node}: </strong>}
      {withCode(message)}
    </Callout>
  );
}
