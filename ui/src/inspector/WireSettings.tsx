import { ArrowRight, Trash2 } from "lucide-react";
import type { OutlineEdge } from "../bindings";
import { deleteSelection } from "../canvas/editing";
import { DELIVERIES } from "../canvas/WireLabel";
import { isAbout, type Wire } from "../canvas/wires";
import { CommandButton } from "../commands/CommandButton";
import { useWireCommands } from "../commands/useWireCommands";
import { IconButton } from "../controls/Button";
import { Segmented } from "../controls/Select";
import { ProblemNotes } from "../editor/Problems";
import { edit } from "../editor/store";
import { Field } from "../form/Field";
import { Branches } from "./Branches";
import type { SettingsProps } from "./ConfigForm";

const CARRIES = {
  both: "The value goes to the target, and makes it run.",
  data: "The value goes to the target, but does not by itself make it run.",
  control: "The target runs afterwards, and gets no value.",
};

export function WireSettings({ outline, problems, wire }: SettingsProps & { wire: Wire }) {
  const { source: from, target: to, edge } = wire;
  const { insertNode, makeCase, makeElse, makeEdge, makeError } = useWireCommands();
  const own = problems.filter((one) => isAbout(one, wire));
  const stream = outline.streams.find((one) => one.from === from && one.to === to);
  return (
    <>
      <div className="stack tight">
        <div className="row">
          <h2 className="title grow clip">
            {from} → {to}
          </h2>
          <IconButton
            icon={Trash2}
            label="Delete the edge"
            onClick={() => deleteSelection(outline)}
          />
        </div>
        {wire.onError ? (
          <p className="faint">
            An error edge. When {from} fails, the run goes on, and {to} gets a <code>Failure</code>{" "}
            with <code>kind</code>, <code>node</code>, <code>message</code> and{" "}
            <code>in_doubt</code>.
          </p>
        ) : (
          <p className="faint">
            {stream ? DELIVERIES[stream.delivery].text : "Carries one value"}.
          </p>
        )}
        <ProblemNotes problems={own} />
      </div>
      {edge && <EdgeForm edge={edge} />}
      {wire.arms.length > 0 && (
        <Branches
          outline={outline}
          problems={problems.filter((one) => !own.includes(one))}
          from={from}
        />
      )}
      <div className="stack tight">
        {[insertNode, makeCase, makeElse, makeEdge, makeError]
          .filter(({ run }) => run)
          .map((command) => (
            <CommandButton key={command.name} command={command} look="plain" />
          ))}
      </div>
    </>
  );
}

function EdgeForm({ edge }: { edge: OutlineEdge }) {
  const { from, to, map } = edge;
  const { mapFields } = useWireCommands();
  const carries = edge.only ?? "both";
  function carry(what?: string) {
    const only = what === "data" || what === "control" ? what : null;
    edit({ type: "configure_edge", from, to, map, only });
  }
  return (
    <div className="stack">
      <Field name="fields" help={map.length === 0 ? "The whole value is passed on." : undefined}>
        {map.map(({ source, target }) => (
          <div key={target} className="row mono">
            <span className="clip">{source || "the whole output"}</span>
            <ArrowRight className="faint" />
            <span className="clip">{target || "the whole input"}</span>
          </div>
        ))}
        <CommandButton command={mapFields} look="plain" />
      </Field>
      <Field name="carries" help={CARRIES[carries]}>
        <Segmented
          label="carries"
          options={Object.keys(CARRIES)}
          value={carries}
          onChange={carry}
        />
      </Field>
    </div>
  );
}
