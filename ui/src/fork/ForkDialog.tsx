import { ChevronLeft, ChevronRight, GitFork, Pause } from "lucide-react";
import { useState } from "react";
import {
  commands,
  type Failure,
  type ForkOptions,
  type Pace,
  type Step,
  type Version,
} from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Checkbox } from "../controls/Checkbox";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { counted } from "../controls/format";
import { Section } from "../controls/Section";
import { breakpointsFor } from "../debugger/breakpoints";
import { landings, type Move } from "../debugger/history";
import { EditDiff, EditForm, useRunEdits } from "../debugger/RunEdits";
import { labelOf } from "../debugger/Timeline";
import { useRun, watchRun } from "../run/store";
import { focus } from "../shell/focus";
import { useLatest } from "../shell/useLatest";
import { withConsent } from "../trust/withConsent";
import { ForkEffects } from "./ForkEffects";
import { VersionChoice } from "./VersionChoice";

export function showFork(step: Step | undefined) {
  const { id } = useRun.getState();
  if (id !== null && step) showDialog(<ForkDialog run={id} first={step} />);
}

function ForkDialog({ run, first }: { run: string; first: Step }) {
  const [step, setStep] = useState(first);
  return (
    <Dialog title="Fork the run" look="page">
      <ForkForm key={step.id} run={run} step={step} setStep={setStep} />
    </Dialog>
  );
}

function ForkForm({ run, step, setStep }: { run: string; step: Step; setStep(step: Step): void }) {
  const edits = useRunEdits(run, step.id, { graph: step.graph, items: step.items });
  const [version, setVersion] = useState<Version>("pinned");
  const [reuse, setReuse] = useState(true);
  const { attempt, error, busy } = useAttempt();
  const options = (): ForkOptions => ({ edits: edits.edits(), version, reuse });
  const [reviews, setReviews] = useState(0);
  const tryIt = async () => commands.previewFork(run, step.id, options());
  // Null means that the user has yet to agree to what the workspace reaches.
  const preview = useLatest("", [edits.drafts, version, reuse, reviews], () =>
    tryIt().catch((failure?: Partial<Failure>) =>
      failure?.consent ? null : Promise.reject(failure),
    ),
  );
  const review = () => attempt(() => withConsent(tryIt).then(() => setReviews(reviews + 1)));
  const refusal = error ?? preview.error;

  async function fork(pace: Pace) {
    const breakpoints = await breakpointsFor(version);
    const id = await withConsent(() =>
      commands.forkRun(run, step.id, options(), breakpoints, pace),
    );
    if (id === undefined) return;
    closeDialog();
    await watchRun(id);
    focus({ inspector: "Run" });
  }

  function mover(move: Move) {
    const [to] = landings(useRun.getState().steps, step, step.id, move);
    // Edits belong to one step, and moving would drop them.
    return { disabled: !to || edits.drafts.length > 0, onClick: () => to && setStep(to) };
  }

  return (
    <>
      <div className="halves">
        <div className="stack">
          <div className="row">
            <p className="grow clip">
              After step {step.number}
              {step.graph && ` of ${step.graph}`}: <strong>{labelOf(step)}</strong>
            </p>
            <IconButton icon={ChevronLeft} label="An earlier step" {...mover("back")} />
            <IconButton icon={ChevronRight} label="A later step" {...mover("over")} />
          </div>
          <EditForm {...edits} />
        </div>
        <div className="stack">
          <EditDiff {...edits} />
          <VersionChoice run={run} step={step.id} value={version} onChange={setVersion} />
          <Section title="Models and tools">
            <Checkbox
              label="Reuse recorded results"
              checked={reuse}
              onChange={() => setReuse(!reuse)}
            />
            <p className="faint small">{preview.value && callsIn(preview.value)}</p>
          </Section>
          {preview.value && <ForkEffects {...preview.value} />}
          {preview.value === null && (
            <Callout tone="warning" actions={<Button onClick={review}>Review</Button>}>
              To see the fork's effects, first agree to what this workspace reaches.
            </Callout>
          )}
          {refusal && refusal !== edits.previews.error && <Callout tone="error">{refusal}</Callout>}
        </div>
      </div>
      <footer className="actions">
        <span className="grow faint">The original run stays as it is.</span>
        <Button onClick={closeDialog}>Cancel</Button>
        <Button icon={Pause} disabled={busy} onClick={() => attempt(() => fork("step_over"))}>
          Fork and pause
        </Button>
        <Button
          look="primary"
          icon={GitFork}
          disabled={busy}
          onClick={() => attempt(() => fork("run"))}
        >
          Fork and run
        </Button>
      </footer>
    </>
  );
}

function callsIn(calls: { model_calls: number; tool_calls: number; live_calls: number }) {
  const { model_calls, tool_calls, live_calls } = calls;
  const reused = [
    model_calls > 0 && counted(model_calls, "model call"),
    tool_calls > 0 && counted(tool_calls, "other call"),
  ].filter(Boolean);
  const anew = live_calls > 0 ? `at least ${counted(live_calls, "new call")}` : "no new call";
  const reuses = reused.length > 0 ? `reuses ${reused.join(" and ")}, and ` : "";
  return `As far as can be foreseen, the fork ${reuses}makes ${anew}.`;
}
