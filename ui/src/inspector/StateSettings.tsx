import { WandSparkles } from "lucide-react";
import type { Outline } from "../bindings";
import { Button } from "../controls/Button";
import { Section } from "../controls/Section";
import { ProblemNotes } from "../editor/Problems";
import { edit } from "../editor/store";
import { propertiesOf, starter } from "../form/schema";
import { ValueForm } from "../form/ValueForm";
import { asObject, type Json, jsonOrNull, parseJson } from "../json/json";
import { ConfigForm, type SettingsProps } from "./ConfigForm";
import { useSent } from "./useSent";

const STATE = { properties: { type: { type: "string", "x-editor": "type" } } };
/** A state without a type is whatever fields it starts with. */
const ANY_FIELDS = '{"type":"object"}';

const setState = (field: string, value: Json | undefined) =>
  edit({ type: "set_at", path: ["state", field], value: jsonOrNull(value) });

const initialOf = ({ initial_state }: Outline) =>
  initial_state === null ? undefined : parseJson(initial_state);

export function StateSettings({ outline, problems }: SettingsProps) {
  const { declared, schema } = outline.state;
  const [{ initial }, send] = useSent({ initial: initialOf(outline) }, setState);
  const root = asObject(parseJson(schema));
  const empty = declared ? asObject(starter(root, root)) : {};
  const lacksFields = Object.keys(empty).some((name) => asObject(initial)[name] === undefined);
  return (
    <Section title="State">
      <div className="stack">
        <ConfigForm
          outline={outline}
          problems={[]}
          path={["state"]}
          root={STATE}
          properties={propertiesOf(STATE)}
          value={{ type: declared }}
          onChange={setState}
        />
        <ProblemNotes ofField problems={problems} />
        {lacksFields && (
          <Button
            icon={WandSparkles}
            onClick={() => send("initial", { ...empty, ...asObject(initial) })}
          >
            Start its fields empty
          </Button>
        )}
        <ValueForm
          title="Initial state"
          schema={declared ? schema : ANY_FIELDS}
          value={initial}
          onChange={(value) => send("initial", value)}
        />
      </div>
    </Section>
  );
}
