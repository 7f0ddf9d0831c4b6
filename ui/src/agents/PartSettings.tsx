import { LogIn, Plus, Trash2 } from "lucide-react";
import type { Attached, Attachment } from "../bindings";
import { KindIcon } from "../canvas/KindIcon";
import { Button, IconButton } from "../controls/Button";
import { ProblemNotes } from "../editor/Problems";
import { edit } from "../editor/store";
import { useFileDrawing } from "../editor/useDrawing";
import { isAdvanced } from "../form/FoldingProperties";
import { type Property, propertiesOf } from "../form/schema";
import { ConfigForm, concerns } from "../inspector/ConfigForm";
import { useSent } from "../inspector/useSent";
import { asList, type JsonObject, jsonOrNull } from "../json/json";
import { useFocus } from "../shell/focus";
import { askToAttach } from "./adding";
import { drawingOf } from "./inside";
import { enterPart, keyOf, problemsAt, removePart, useChosenPart } from "./parts";
import { entrySchema, kindSchema, writtenAt } from "./written";

/** One of an owner's tools or sub-agents, or with no `part` the owner itself. */
type Subject = { owner: Attached; part?: Attachment };

/** What the Settings tab shows in place of a node: a chosen part, or whatever is inside an agent. */
export function useAgentPart(): Subject | undefined {
  const { outline } = useFileDrawing();
  const chosen = useChosenPart();
  const agent = useFocus((state) => state.trail.at(-1)?.agent);
  const selected = useFocus((state) => state.nodes[0]);
  const owners = [
    ...(outline?.agents.map((drawing) => drawing.agent) ?? []),
    ...(chosen ? (outline?.nodes.flatMap(({ attached }) => attached ?? []) ?? []) : []),
  ];
  for (const owner of owners) {
    const part = owner.parts.find(({ field }) => keyOf(field) === chosen);
    if (part) return { owner, part };
  }
  const owner = drawingOf(outline, agent)?.agent;
  const part = owner?.parts.find(({ role, name }) => role === "agent" && name === selected);
  return owner && { owner, part };
}

function fieldsOf({ owner, part }: Subject, value: JsonObject): Property[] {
  const isSet = (name: unknown) => value[String(name)] !== undefined;
  if (!part) {
    const drawn = ["tools", "agents"];
    return propertiesOf(kindSchema(owner.kind)).filter(
      (one) =>
        !drawn.includes(one.name) &&
        !one.schema["x-common"] &&
        (!isAdvanced(one) || isSet(one.name)),
    );
  }
  const entry = entrySchema(owner.kind, part.field.at(-2) ?? "");
  const forms = asList(entry["x-one-of"]);
  return propertiesOf(entry).filter(({ name, schema }) => {
    const needs = forms.includes(name) ? [name] : asList(schema["x-for"]);
    return needs.length === 0 || needs.some(isSet) || isSet(name) || !forms.some(isSet);
  });
}

export function PartSettings({ subject }: { subject: Subject }) {
  const { outline, problems, editable } = useFileDrawing();
  const { owner, part } = subject;
  const path = (part ?? owner).field;
  const [value, onChange] = useSent(outline ? writtenAt(outline, path) : {}, (name, next) =>
    edit({ type: "set_at", path: [...path, name], value: jsonOrNull(next) }),
  );
  if (!outline) return null;
  const properties = fieldsOf(subject, value);
  const own = problemsAt(problems, path);
  const inner = part ? drawingOf(outline, part.path)?.agent : owner;

  return (
    <fieldset key={keyOf(path)} className="ruled" disabled={!editable} inert={!editable}>
      <div className="stack tight">
        <div className="row">
          <KindIcon kind={(part ?? owner).kind} />
          <h2 className="title grow clip">{part?.name ?? owner.path}</h2>
          {part && (
            <IconButton
              icon={Trash2}
              label={`Remove ${part.name} from ${owner.path}`}
              onClick={() => removePart(part)}
            />
          )}
        </div>
        {part && (
          <p className="faint">
            {part.role === "agent" ? "A sub-agent" : "A tool"} of <code>{owner.path}</code>
          </p>
        )}
        <ProblemNotes
          problems={own.filter((one) => !properties.some(({ name }) => concerns(one, name)))}
        />
        {part && (part.file ?? inner) && (
          <Button icon={LogIn} onClick={() => enterPart(part)}>
            <span className="clip">Enter {part.name}</span>
          </Button>
        )}
        {inner && !inner.is_built_in && (
          <Button icon={Plus} onClick={() => askToAttach(outline, inner)}>
            Attach a tool or a sub-agent
          </Button>
        )}
      </div>
      <div className="stack">
        <ConfigForm
          {...{ outline, path, properties, value, onChange }}
          problems={own}
          root={kindSchema(owner.kind)}
        />
      </div>
    </fieldset>
  );
}
