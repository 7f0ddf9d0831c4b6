import { ArrowUp, CornerDownRight, Trash2, X } from "lucide-react";
import type { Branch } from "../bindings";
import { IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { Segmented, Select } from "../controls/Select";
import { ProblemNotes } from "../editor/Problems";
import { editLatest } from "../editor/store";
import { Field } from "../form/Field";
import { CodeField } from "../shell/later";
import type { SettingsProps } from "./ConfigForm";

const [FIRST, EVERY] = ["First true case", "Every true case"];

/** The branches that leave a node, case by case. */
export function Branches({ outline, problems, from }: SettingsProps & { from: string }) {
  const targets = [...outline.nodes.map(({ name }) => name), "end"];
  return outline.branches.map((branch, index) =>
    branch.from !== from ? null : (
      // biome-ignore lint/suspicious/noArrayIndexKey: the file itself knows a branch by its index
      <div key={index} className="stack tight">
        <BranchForm branch={branch} at={index} targets={targets} />
        <ProblemNotes problems={problems.filter((problem) => problem.branch === index)} />
      </div>
    ),
  );
}

type Props = { branch: Branch; at: number; targets: string[] };
type Cases = Branch["cases"];

function BranchForm({ branch, at, targets }: Props) {
  const change = (changed: (now: Branch) => Branch | null) =>
    editLatest(({ branches }) => [
      { type: "set_branch", index: at, branch: changed(branches[at] ?? branch) },
    ]);
  const setCases = (changed: (now: Cases) => Cases) =>
    change((now) => ({ ...now, cases: changed(now.cases) }));
  const setCase = (index: number, parts: Partial<Cases[number]>) =>
    setCases((now) => now.map((arm, n) => (n === index ? { ...arm, ...parts } : arm)));
  const moveUp = (index: number) =>
    setCases((now) => now.toSpliced(index - 1, 2, ...now.slice(index - 1, index + 1).reverse()));
  return (
    <Section
      title={`Branch from ${branch.from}`}
      actions={
        <IconButton icon={Trash2} label="Delete the branch" onClick={() => change(() => null)} />
      }
    >
      <div className="stack">
        <Segmented
          label="Cases taken"
          options={[FIRST, EVERY]}
          value={branch.multi ? EVERY : FIRST}
          onChange={(taken) => change((now) => ({ ...now, multi: taken === EVERY }))}
        />
        {branch.cases.map((arm, index) => {
          const name = `Case ${index + 1}`;
          return (
            <Field key={name} name={name}>
              <CodeField
                path={["branches", `${at}`, "cases", `${index}`, "when"]}
                label={`${name} condition`}
                language="expression"
                value={arm.when}
                onCommit={(when) => setCase(index, { when })}
              />
              <div className="row">
                <CornerDownRight className="faint" />
                <Select
                  label={`${name} target`}
                  options={targets}
                  value={arm.to}
                  onChange={(to = arm.to) => setCase(index, { to })}
                />
                <IconButton
                  icon={ArrowUp}
                  label={`Try ${name} earlier`}
                  disabled={index === 0}
                  onClick={() => moveUp(index)}
                />
                <IconButton
                  icon={X}
                  label={`Remove ${name}`}
                  onClick={() => setCases((now) => now.toSpliced(index, 1))}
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
            onChange={(to) => change((now) => ({ ...now, otherwise: to ?? null }))}
          />
        </Field>
      </div>
    </Section>
  );
}
