import { ChevronRight, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Edit, Outline } from "../bindings";
import { IconButton } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { Section } from "../controls/Section";
import { edit } from "../editor/store";
import { JsonField } from "../form/JsonField";
import { propertiesOf } from "../form/schema";
import { type Json, type JsonObject, jsonOrNull, parseJson } from "../json/json";
import { Branches } from "./Branches";
import { ConfigForm, concerns, ProblemNotes, type SettingsProps } from "./ConfigForm";

type Setting = Extract<Edit, { type: "set_setting" }>["field"];

const TYPE = { type: "string", "x-editor": "type" };
const NODES = { type: "array", items: { type: "string" } };
const SETTINGS = {
  required: ["name", "mode"],
  properties: {
    name: { type: "string" },
    description: { type: "string", "x-multiline": true },
    mode: { enum: ["pregel", "dag", "workflow"] },
    max_steps: { type: "integer" },
    input: TYPE,
    output: TYPE,
    state: { type: "object", properties: { type: TYPE, initial: {} } },
    interrupt_before: NODES,
    interrupt_after: NODES,
  } satisfies Record<Setting, Json>,
};

function settingsOf(outline: Outline): JsonObject {
  const { name, description, mode, max_steps, interrupt_before, interrupt_after } = outline;
  const type = outline.state.declared ?? undefined;
  const initial = outline.initial_state === null ? undefined : parseJson(outline.initial_state);
  const state = type === undefined && initial === undefined ? undefined : { type, initial };
  const [input, output] = [outline.input.declared, outline.output.declared];
  return {
    name,
    description,
    mode,
    max_steps,
    input,
    output,
    state,
    interrupt_before,
    interrupt_after,
  };
}

export function GraphSettings({ outline, problems }: SettingsProps) {
  const own = problems.filter(({ node, edge, branch }) => !node && !edge && branch === null);
  return (
    <>
      <ConfigForm
        outline={outline}
        problems={own}
        root={SETTINGS}
        properties={propertiesOf(SETTINGS)}
        value={settingsOf(outline)}
        onChange={(field, value) =>
          edit({ type: "set_setting", field: field as Setting, value: jsonOrNull(value) })
        }
      />
      <Types outline={outline} problems={own.filter((problem) => concerns(problem, "types"))} />
      <Branches outline={outline} problems={problems} from="start" />
    </>
  );
}

const NEW_TYPE = '{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}';

function Types({ outline, problems }: SettingsProps) {
  const [open, setOpen] = useState<string>();
  const setType = (name: string, schema: string | null) => edit({ type: "set_type", name, schema });
  async function add(name: string) {
    if (!outline.types.some((type) => type.name === name)) await setType(name, NEW_TYPE);
    setOpen(name);
  }
  const askForName = () => showDialog(<NameDialog title="New type" verb="Add" apply={add} />);
  return (
    <Section
      title="Types"
      actions={<IconButton icon={Plus} label="New type" onClick={askForName} />}
    >
      {outline.types.length === 0 && (
        <p className="faint">A type is a named JSON Schema that ports can use.</p>
      )}
      <ProblemNotes problems={problems} />
      {outline.types.map(({ name, schema }) => (
        <div key={name}>
          <div className="row">
            <button
              type="button"
              className="list-row grow"
              aria-expanded={name === open}
              onClick={() => setOpen(name === open ? undefined : name)}
            >
              <ChevronRight
                className="faint"
                style={{ rotate: name === open ? "90deg" : undefined }}
              />
              <code className="clip">{name}</code>
            </button>
            <IconButton
              icon={Trash2}
              label={`Delete ${name}`}
              onClick={() => setType(name, null)}
            />
          </div>
          {name === open && (
            <JsonField
              label={`Schema of ${name}`}
              value={parseJson(schema)}
              onChange={(value) => setType(name, jsonOrNull(value))}
            />
          )}
        </div>
      ))}
    </Section>
  );
}
