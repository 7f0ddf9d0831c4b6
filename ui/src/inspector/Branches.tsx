import { ArrowUp, CornerDownRight, Plus, Trash2, X } from "lucide-react";
import type { Branch } from "../bindings";
import { pickNode } from "../canvas/editing";
import { Button, IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { Segmented, Select } from "../controls/Select";
import { edit } from "../editor/store";
import { Field } from "../form/Field";
import { TextField } from "../form/TextField";
import { ProblemNotes, type SettingsProps } from "./ConfigForm";

const [FIRST, EVERY] = ["First true case", "Every true case"];

/** The branches that leave a node, case by case. */
export function Branches({ outline, problems, from }: SettingsProps & { from: string }) {
  const targets = [...outline.nodes.map(({ name }) => name), "end"];
  const addCase = () =>
    pickNode("A case that leads to", outline, (to) =>
      edit({ type: "add_case", from, to, when: "true" }),
    );
  return (
    <div className="stack">
      {outline.branches.map((branch, index) =>
        branch.from !== from ? null : (
          // biome-ignore lint/suspicious/noArrayIndexKey: the file itself knows a branch by its index
          <div key={index} className="stack tight">
            <BranchForm
              branch={branch}
              targets={targets}
              change={(next) => edit({ type: "set_branch", index, branch: next })}
            />
            <ProblemNotes problems={problems.filter((problem) => problem.branch === index)} />
          </div>
        ),
      )}
      <Button icon={Plus} onClick={addCase}>
        Add a branch case
      </Button>
    </div>
  );
}

type Props = { branch: Branch; targets: string[]; change: (branch: Branch | null) => void };

function BranchForm({ branch, targets, change }: Props) {
  const { cases } = branch;
  const setCases = (next: Branch["cases"]) => change({ ...branch, cases: next });
  return (
    <Section
      title={`Branch from ${branch.from}`}
      actions={<IconButton icon={Trash2} label="Delete the branch" onClick={() => change(null)} />}
    >
      <div className="stack">
        <Segmented
          label="Cases taken"
          options={[FIRST, EVERY]}
          value={branch.multi ? EVERY : FIRST}
          onChange={(taken) => change({ ...branch, multi: taken === EVERY })}
        />
        {cases.map((arm, index) => {
          const name = `Case ${index + 1}`;
          return (
            <Field key={name} name={name}>
              <TextField
                label={`${name} condition`}
                language="expression"
                value={arm.when}
                onCommit={(when) => setCases(cases.with(index, { ...arm, when }))}
              />
              <div className="row">
                <CornerDownRight className="faint" />
                <Select
                  label={`${name} target`}
                  options={targets}
                  value={arm.to}
                  onChange={(to = arm.to) => setCases(cases.with(index, { ...arm, to }))}
                />
                <IconButton
                  icon={ArrowUp}
                  label={`Try ${name} earlier`}
                  disabled={index === 0}
                  onClick={() => setCases(cases.toSpliced(index, 1).toSpliced(index - 1, 0, arm))}
                />
                <IconButton
                  icon={X}
                  label={`Remove ${name}`}
                  onClick={() => setCases(cases.toSpliced(index, 1))}
                />
              </div>
            </Field>
          );
        })}
        <Field name="Else">
          <Select
            clearable
            label="Else target"
            placeholder="Nowhere"
            options={targets}
            value={branch.otherwise ?? undefined}
            onChange={(to) => change({ ...branch, otherwise: to ?? null })}
          />
        </Field>
      </div>
    </Section>
  );
}
