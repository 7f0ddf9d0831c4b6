import { Crosshair, Ellipsis, FlaskConical, RotateCw, StepForward, X } from "lucide-react";
import type { RunError, RunHead } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { showMenu, under } from "../controls/menu";
import { StatusBadge } from "../controls/Status";
import { withCode } from "../controls/withCode";
import { InterruptForm } from "../debugger/InterruptForm";
import { ForkTree } from "../fork/ForkTree";
import { VersionChoice } from "../fork/VersionChoice";
import { commandsOn } from "../runs/runCommands";
import { ServerNote } from "../runs/ServerNote";
import { revealNode } from "../shell/navigation";
import { resumeRun } from "./actions";
import { InputForm } from "./InputForm";
import { PayloadView } from "./PayloadView";
import { closeRun, useRun } from "./store";

/** The inspector's Run tab: what the open run needs, or the form that starts one. */
export function RunPanel() {
  const head = useRun((run) => run.head);
  if (!head) return <InputForm />;
  const over = head.file !== null && (head.status === "completed" || head.status === "failed");
  return (
    <div className="ruled">
      <RunCard head={head} />
      <ForkTree run={head.id} />
      <PayloadView title="Input" payload={head.input} />
      {over && <InputForm />}
    </div>
  );
}

function RunCard({ head }: { head: RunHead }) {
  const version = useRun((run) => run.version);
  const questions = head.interrupts.filter(({ kind }) => kind !== "pause");
  const actions = commandsOn(head);
  const failed = head.status === "failed";
  return (
    <div className="stack" data-run-status={head.status}>
      <div className="row run-heading">
        <StatusBadge status={head.status} />
        <code className="grow clip faint" style={{ userSelect: "text" }} title="The run's id">
          {head.id}
        </code>
        <IconButton
          icon={Ellipsis}
          label="More for this run"
          onClick={({ currentTarget }) => showMenu(under(currentTarget), Object.values(actions))}
        />
        <IconButton icon={X} label="Close the run" onClick={closeRun} />
      </div>
      {head.resumable && <ServerNote />}
      <RunFailure error={head.error} />
      {head.status === "crashed" && (
        <p>The process that was running this ended. It can go on from its last step.</p>
      )}
      {head.pause && (
        <div className="callout" data-tone="paused">
          <div className="stack tight grow prose">
            {head.next.length > 0 && (
              <p>
                Paused before <strong>{[...new Set(head.next)].join(", ")}</strong>.
              </p>
            )}
            <p className="faint">{withCode(head.pause.reason)}</p>
          </div>
        </div>
      )}
      {head.resumable && (
        <VersionChoice
          run={head.id}
          step={null}
          value={version}
          onChange={(chosen) => useRun.setState({ version: chosen })}
        />
      )}
      {questions.map((interrupt) => (
        <InterruptForm
          key={interrupt.id}
          run={head.id}
          interrupt={interrupt}
          resumable={head.resumable}
        />
      ))}
      {head.resumable && questions.length === 0 && (
        <Button
          look="primary"
          icon={failed ? RotateCw : StepForward}
          onClick={() => resumeRun("run")}
        >
          {failed ? "Continue from the failure" : "Continue"}
        </Button>
      )}
      {actions.saveAsTest.run && questions.length === 0 && (
        <Button icon={FlaskConical} onClick={actions.saveAsTest.run}>
          Save as a test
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
