import type { InterruptView } from "../bindings";
import { Callout } from "../controls/Callout";
import { Section } from "../controls/Section";
import { Changes } from "../json/Changes";
import { asObject, asText, type JsonObject, toJson } from "../json/json";
import { ValueView } from "../json/ValueView";

type Props = { info: JsonObject; changes: InterruptView["changes"] };

/** What a person needs in order to decide about an effect, the most telling first. */
export function EffectFacts({ info, changes }: Props) {
  const [cause, key] = [asText(info.error), asText(info.idempotency_key)];
  const elsewhere = asObject(info.done_elsewhere);
  const earlier = "result" in info ? info.result : elsewhere.result;
  return (
    <>
      {cause && <Callout tone="error">{cause}</Callout>}
      {changes.length > 0 && (
        <Section title="From the earlier request to the new one">
          <Changes changes={changes} />
        </Section>
      )}
      <ValueView title="Request" json={toJson(info.request ?? null)} />
      {earlier !== undefined && <ValueView title="Earlier result" json={toJson(earlier)} />}
      {(key || asText(elsewhere.at)) && (
        <dl className="facts">
          <dt>{key ? "Idempotency key" : "Done at"}</dt>
          <dd className="mono prose">{key ?? asText(elsewhere.at)}</dd>
          {info.attempts !== undefined && (
            <>
              <dt>Attempts</dt>
              <dd>{toJson(info.attempts)}</dd>
            </>
          )}
        </dl>
      )}
    </>
  );
}
