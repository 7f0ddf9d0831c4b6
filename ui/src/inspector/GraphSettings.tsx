import { Plus } from "lucide-react";
import type { Outline, Setting } from "../bindings";
import { IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { ProblemNotes } from "../editor/Problems";
import { edit } from "../editor/store";
import { propertiesOf } from "../form/schema";
import { type Json, type JsonObject, jsonOrNull } from "../json/json";
import { askForType, showTypes } from "../types/TypesPage";
import { Branches } from "./Branches";
import { ConfigForm, concerns, type SettingsProps } from "./ConfigForm";
import { StateSettings } from "./StateSettings";

const TYPE = { type: "string", "x-editor": "type" };
const NODES = { type: "array", items: { type: "string", "x-editor": "node_name" } };

const ABOUT = {
  required: ["name"],
  properties: {
    name: { type: "string" },
    description: { type: "string", "x-multiline": true },
    input: TYPE,
    output: TYPE,
  } satisfies Partial<Record<Setting, Json>>,
};

const SCHEDULING = {
  required: ["mode"],
  properties: {
    mode: { enum: ["pregel", "dag", "workflow"], description: "Only `pregel` allows loops." },
    max_steps: { type: "integer", description: "A run that needs more supersteps fails." },
    interrupt_before: NODES,
    interrupt_after: NODES,
  } satisfies Partial<Record<Setting, Json>>,
};

function settingsOf(outline: Outline): JsonObject {
  const { name, description, mode, max_steps, interrupt_before, interrupt_after } = outline;
  const ports = { input: outline.input.declared, output: outline.output.declared };
  return { name, description, mode, max_steps, interrupt_before, interrupt_after, ...ports };
}

export function GraphSettings({ outline, problems }: SettingsProps) {
  const own = problems.filter(({ node, edge, branch }) => !node && !edge && branch === null);
  const about = (field: string) => own.filter((problem) => concerns(problem, field));
  const form = (root: JsonObject) => (
    <ConfigForm
      outline={outline}
      problems={own}
      path={[]}
      root={root}
      properties={propertiesOf(root)}
      value={settingsOf(outline)}
      onChange={(field, value) =>
        edit({ type: "set_setting", field: field as Setting, value: jsonOrNull(value) })
      }
    />
  );
  return (
    <>
      {form(ABOUT)}
      <Section
        title="Types"
        actions={<IconButton icon={Plus} label="New type" onClick={() => askForType(showTypes)} />}
      >
        <div className="stack tight">
          {outline.types.length === 0 && (
            <p className="faint">
              A type names the fields of a value, so that they can be checked.
            </p>
          )}
          <div className="chips">
            {outline.types.map(({ name }) => (
              <button key={name} type="button" onClick={() => showTypes(name)}>
                {name}
              </button>
            ))}
          </div>
          <ProblemNotes problems={about("types")} />
        </div>
      </Section>
      <StateSettings outline={outline} problems={about("state")} />
      <Section title="Scheduling">{form(SCHEDULING)}</Section>
      <Branches outline={outline} problems={problems} from="start" />
    </>
  );
}
