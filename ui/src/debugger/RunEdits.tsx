// Editing a graph's state and the values on its edges, for a paused run and for a fork alike.
import { useState } from "react";
import { commands, type Place, type RunEdit } from "../bindings";
import { Callout } from "../controls/Callout";
import { Section } from "../controls/Section";
import { Select } from "../controls/Select";
import { CommitsAsTyped } from "../form/TextField";
import { formJson, ValueForm } from "../form/ValueForm";
import { Changes } from "../json/Changes";
import { type Json, parseJson, sameJson } from "../json/json";
import { jsonOf } from "../run/PayloadView";
import { useLatest } from "../shell/useLatest";

export const STATE = "State";

export const inputLabel = ({ from, to }: { from: string; to: string }) =>
  `Input of ${to}, from ${from}`;

type Target = {
  label: string;
  schema: string;
  load(): Promise<string>;
  edit(value: string): RunEdit;
};
type Draft = { target: Target; value: Json | undefined };

async function targetsAt(run: string, step: number | null, place: Place): Promise<Target[]> {
  const moment = await commands.runMoment(run, step, place);
  if (!moment) return [];
  const state: Target = {
    label: STATE,
    schema: moment.state_schema ?? "{}",
    load: async () => moment.state,
    edit: (value) => ({ type: "state", place, value }),
  };
  const inputs = moment.edges.map(
    ({ from, to, value: payload, schema }): Target => ({
      label: inputLabel({ from, to }),
      schema: schema ?? "{}",
      load: () => jsonOf(run, payload),
      edit: (value) => ({ type: "input", place, from, to, value }),
    }),
  );
  return [state, ...inputs];
}

const editOf = ({ target, value }: Draft) => target.edit(formJson(target.schema, value));

export type RunEdits = ReturnType<typeof useRunEdits>;

export function useRunEdits(run: string, step: number | null, place: Place, first = STATE) {
  const [label, choose] = useState(first);
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const targets = useLatest("", [], () => targetsAt(run, step, place));
  const target = targets.value?.find((one) => one.label === label);
  const original = useLatest(target?.label ?? "", [], async () =>
    target ? parseJson(await target.load()) : undefined,
  );
  const draft = drafts.find((one) => one.target === target);
  function change(value: Json | undefined) {
    const others = drafts.filter((one) => one !== draft);
    setDrafts(!target || sameJson(value, original.value) ? others : [...others, { target, value }]);
  }
  const preview = async (one: Draft) => ({
    label: one.target.label,
    changes: await commands.previewEdit(run, step, editOf(one)),
  });
  return {
    labels: targets.value?.map((one) => one.label) ?? [],
    target: original.value === undefined ? undefined : target,
    error: targets.error ?? original.error,
    value: draft ? draft.value : original.value,
    choose,
    change,
    drafts,
    previews: useLatest("", [drafts], () => Promise.all(drafts.map(preview))),
    /** Throws if what was typed is not JSON. */
    edits: () => drafts.map(editOf),
  };
}

export function EditForm({ labels, target, error, value, choose, change }: RunEdits) {
  if (error) return <Callout tone="error">{error}</Callout>;
  if (!target) return null;
  return (
    <CommitsAsTyped value>
      {labels.length > 1 && (
        <div className="row">
          <Select
            label="Value to edit"
            options={labels}
            value={target.label}
            onChange={(label) => choose(label ?? STATE)}
          />
        </div>
      )}
      <ValueForm
        key={target.label}
        title={target.label}
        schema={target.schema}
        value={value}
        onChange={change}
      />
    </CommitsAsTyped>
  );
}

export function EditDiff({ previews: { value = [], error } }: RunEdits) {
  return (
    <Section title="Your changes">
      <div className="stack tight">
        {error && <Callout tone="error">{error}</Callout>}
        {!error && value.length === 0 && <p className="faint">Nothing is changed yet.</p>}
        {value.map(({ label, changes }) => (
          <div key={label}>
            {(label !== STATE || value.length > 1) && <p className="faint small">{label}</p>}
            <Changes changes={changes} />
          </div>
        ))}
      </div>
    </Section>
  );
}
