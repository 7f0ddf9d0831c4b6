import { BookmarkPlus, Play, RedoDot } from "lucide-react";
import { commands, type Pace } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { showDialog } from "../controls/dialog";
import { Empty } from "../controls/Empty";
import { useAttempt } from "../controls/failure";
import { NameDialog } from "../controls/NameDialog";
import { Section } from "../controls/Section";
import { Select } from "../controls/Select";
import { receiveGraph, useGraph } from "../editor/store";
import { formJson, ValueForm } from "../form/ValueForm";
import { type Json, parseJson, sameJson } from "../json/json";
import { rootFile, useFocus } from "../shell/focus";
import { ScriptedBadge } from "../workspace/Connections";
import { useWorkspace } from "../workspace/store";
import { startRun } from "./actions";
import { inputOf, useInputs } from "./input";

export function InputForm() {
  const view = useGraph(useFocus(rootFile));
  const typed = useInputs((inputs) => inputs[view?.file ?? ""]);
  const { attempt, error, busy } = useAttempt();
  if (!view?.outline) return <Empty icon={Play}>Open a graph to run it.</Empty>;

  const { file, outline } = view;
  const value = inputOf(typed, outline);
  const change = (next: Json | undefined) => useInputs.setState({ [file]: { value: next } });
  const start = (pace: Pace) => attempt(() => startRun(pace));
  const samples = new Map(outline.samples.map(({ name, input }) => [name, parseJson(input)]));
  const sample = [...samples].find(([, input]) => sameJson(input, value))?.[0];

  async function keepSample(name: string) {
    const input = formJson(outline.input.schema, value);
    receiveGraph(await commands.editGraph(file, [{ type: "set_sample", name, input }]));
  }
  const askToKeep = () =>
    showDialog(<NameDialog title="Keep as a sample" verb="Keep" apply={keepSample} />);

  return (
    <div key={file} className="stack">
      <Section
        title="Start a new run from"
        actions={<IconButton icon={BookmarkPlus} label="Keep as a sample" onClick={askToKeep} />}
      >
        <Select
          label="Sample"
          placeholder={samples.size > 0 ? "Your own input" : "No samples yet"}
          options={[...samples.keys()]}
          value={sample}
          onChange={(name) => change(samples.get(name ?? ""))}
        />
      </Section>
      <ValueForm
        title={`Input: ${outline.input.label}`}
        schema={outline.input.schema}
        value={value}
        onChange={change}
      />
      {error && <Callout tone="error">{error}</Callout>}
      <div className="row">
        <Button
          look="primary"
          icon={Play}
          style={{ flex: 1 }}
          disabled={busy}
          onClick={() => start("run")}
        >
          Start a run
        </Button>
        <Button
          icon={RedoDot}
          title="Run one superstep, then pause"
          disabled={busy}
          onClick={() => start("step_over")}
        >
          Step through
        </Button>
      </div>
      <ScriptedNote />
    </div>
  );
}

function ScriptedNote() {
  const connections = useWorkspace((state) => state.workspace?.connections) ?? [];
  const names = connections.filter(({ scripted }) => scripted).map(({ name }) => name);
  if (names.length === 0) return null;
  return (
    <p className="faint small">
      <ScriptedBadge /> The model <code>{names.join(", ")}</code> answers from rules in
      superstep.json, not from an LLM. To use a real one, change its kind under Connections.
    </p>
  );
}
