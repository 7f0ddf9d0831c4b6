import { ArrowRight, Check, Minus, X } from "lucide-react";
import type { Moment } from "../bindings";
import { Section } from "../controls/Section";

const OUTCOMES = {
  taken: { Icon: Check, label: "taken", tone: "done" },
  false: { Icon: X, label: "false", tone: "note" },
  untried: { Icon: Minus, label: "not tried", tone: "note" },
};

/** A branch's cases in order, each with how it came out and the values that it read. */
export function Decision({ branch: { from, cases } }: { branch: Moment["branches"][number] }) {
  return (
    <Section title={`Branch after ${from}`}>
      <ol className="cases">
        {cases.map(({ when, to, outcome, values }) => {
          const { Icon, label, tone } = OUTCOMES[outcome];
          return (
            <li key={`${when} ${to}`} data-outcome={outcome} data-tone={tone}>
              <Icon className="toned" role="img" aria-label={label} />
              <code className="prose">{when ?? "else"}</code>
              <span className="row">
                <ArrowRight className="faint" />
                <span className="clip">{to}</span>
              </span>
              {values.map(({ name, value }) => (
                <code key={name} className="reading clip faint" title={value?.slice(0, 2000)}>
                  {name} = {value?.slice(0, 200) ?? "undefined"}
                </code>
              ))}
            </li>
          );
        })}
      </ol>
    </Section>
  );
}
