import { Braces, RedoDot, StepForward } from "lucide-react";
import type { InterruptView, Pace } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { useAttempt } from "../controls/failure";
import { ValueForm } from "../form/ValueForm";
import { ValueView } from "../json/ValueView";
import { resumeRun } from "../run/actions";
import { focus } from "../shell/focus";
import { answerOf, draftKey, useAnswers } from "./answers";

const HEADINGS = {
  question: "asks",
  approval: "needs approval",
  effect: "needs a decision",
  pause: "is paused",
};

export function InterruptForm({ run, interrupt }: { run: string; interrupt: InterruptView }) {
  const key = draftKey(run, interrupt);
  const typed = useAnswers((drafts) => drafts[key]);
  const { attempt, error, busy } = useAttempt();
  const answer = (pace: Pace) => attempt(() => resumeRun(pace, [interrupt.id]));
  return (
    <section className="stack" aria-label={`Interrupt at ${interrupt.node}`}>
      <div className="callout" data-tone="waiting">
        <div className="stack tight grow">
          <p className="toned">
            <strong>{interrupt.node}</strong> {HEADINGS[interrupt.kind]}
          </p>
          <p className="prose">{interrupt.question}</p>
        </div>
      </div>
      {interrupt.kind !== "question" && <ValueView title="Details" json={interrupt.info} />}
      <ValueForm
        title="Answer"
        schema={interrupt.schema ?? "{}"}
        value={answerOf(typed, interrupt)}
        onChange={(value) => useAnswers.setState({ [key]: { value } })}
      />
      {error && <Callout tone="error">{error}</Callout>}
      <Button look="primary" icon={StepForward} disabled={busy} onClick={() => answer("run")}>
        Answer and continue
      </Button>
      <div className="row" style={{ marginTop: -6 }}>
        <Button
          icon={RedoDot}
          style={{ flex: 1 }}
          disabled={busy}
          onClick={() => answer("step_over")}
        >
          Answer and step
        </Button>
        <Button
          icon={Braces}
          style={{ flex: 1 }}
          onClick={() => focus({ panel: "State", step: null })}
        >
          See the state
        </Button>
      </div>
    </section>
  );
}
