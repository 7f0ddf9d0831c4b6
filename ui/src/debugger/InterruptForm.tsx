import { Braces, RedoDot, StepForward } from "lucide-react";
import type { Answer, InterruptView, Pace } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { useAttempt } from "../controls/failure";
import { formJson, ValueForm } from "../form/ValueForm";
import { asObject, asText, type Json, parseJson, toJson } from "../json/json";
import { ValueView } from "../json/ValueView";
import { resumeRun } from "../run/actions";
import { formatItems } from "../runs/format";
import { focus } from "../shell/focus";
import { answerOf, draftKey, useAnswers } from "./answers";
import { DecisionForm, decisionsIn } from "./DecisionForm";
import { EffectFacts } from "./EffectFacts";

const HEADINGS = {
  question: "asks",
  approval: "needs approval",
  effect: "needs a decision",
  pause: "is paused",
};

type Props = {
  run: string;
  interrupt: InterruptView;
  resumable?: boolean;
  /** Takes the answer, for a run that need not be the open one. */
  onAnswer?(answers: Answer[]): Promise<unknown>;
};

export function InterruptForm({ run, interrupt, resumable = true, onAnswer }: Props) {
  const key = draftKey(run, interrupt);
  const typed = useAnswers((drafts) => drafts[key]);
  const { attempt, error, busy } = useAttempt();
  const schema = asObject(parseJson(interrupt.schema ?? "{}"));
  const info = asObject(parseJson(interrupt.info));
  const value = answerOf(typed, interrupt);
  const onChange = (next: Json | undefined) => useAnswers.setState({ [key]: { value: next } });
  const isDecision = decisionsIn(schema).size > 0;
  const isUnchosen = isDecision
    ? !asObject(value).action
    : schema.type === "boolean" && value === undefined;
  const disabled = busy || isUnchosen || !resumable;
  const server = interrupt.kind === "question" && asText(info.server);
  const answer = (pace: Pace) =>
    attempt(() => {
      const answers = [{ id: interrupt.id, value: formJson(interrupt.schema ?? "{}", value) }];
      return onAnswer ? onAnswer(answers) : resumeRun(pace, answers);
    });
  return (
    <section className="stack" aria-label={`Interrupt at ${interrupt.node}`}>
      <div className="callout" data-tone="waiting">
        <div className="stack tight grow">
          <p className="toned">
            <strong>{interrupt.node}</strong>{" "}
            {interrupt.items.length > 0 && `(${formatItems(interrupt.items)}) `}
            {server ? `has a question from the MCP server ${server}` : HEADINGS[interrupt.kind]}
          </p>
          <p className="prose">{interrupt.question}</p>
        </div>
      </div>
      {interrupt.kind === "approval" && (
        <ValueView title="Arguments" json={toJson(info.arguments ?? null)} />
      )}
      {interrupt.kind === "effect" && <EffectFacts info={info} changes={interrupt.changes} />}
      {!resumable && (
        <p className="faint">
          Only the program that started this run can answer. The interrupt's id is{" "}
          <code>{interrupt.id}</code>.
        </p>
      )}
      {isDecision ? (
        <DecisionForm {...{ schema, info, onChange }} value={asObject(value)} />
      ) : (
        <ValueForm title="Answer" schema={interrupt.schema ?? "{}"} {...{ value, onChange }} />
      )}
      {error && <Callout tone="error">{error}</Callout>}
      <Button look="primary" icon={StepForward} disabled={disabled} onClick={() => answer("run")}>
        Answer and continue
      </Button>
      {!onAnswer && (
        <div className="row" style={{ marginTop: -6 }}>
          <Button
            icon={RedoDot}
            style={{ flex: 1 }}
            disabled={disabled}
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
      )}
    </section>
  );
}
