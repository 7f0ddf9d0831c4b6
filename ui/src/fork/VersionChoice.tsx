import { commands, type Version } from "../bindings";
import { Callout } from "../controls/Callout";
import { Section } from "../controls/Section";
import { Segmented } from "../controls/Select";
import { withCode } from "../controls/withCode";
import { useGraph } from "../editor/store";
import { useRun } from "../run/store";
import { rootFile, useFocus } from "../shell/focus";
import { useLatest } from "../shell/useLatest";

const LABELS = { pinned: "As it ran", current: "As it is now" };

type Props = { run: string; step: number | null; value: Version; onChange(value: Version): void };

/** Which version of the graph to go on with. There is nothing to choose unless it has changed. */
export function VersionChoice({ run, step, value, onChange }: Props) {
  const revision = useGraph(useFocus(rootFile))?.revision;
  const updated = useRun(({ head }) => head?.updated_at);
  const check = useLatest(run, [step, revision, updated], () =>
    commands.checkVersion(run, step),
  ).value;
  if (!check?.changed) return null;
  return (
    <Section title="The graph has changed since">
      <div className="stack tight">
        <Segmented
          label="Version"
          options={Object.values(LABELS)}
          value={LABELS[value]}
          onChange={(label) => onChange(label === LABELS.current ? "current" : "pinned")}
        />
        {value === "current" &&
          check.warnings.map((warning) => (
            <Callout key={warning} tone="warning">
              {warning}
            </Callout>
          ))}
        {check.incompatible.length > 0 && (
          <Callout tone={value === "current" ? "error" : "warning"}>
            The graph as it is now cannot take over from here:
            <ul className="reasons">
              {check.incompatible.map((reason) => (
                <li key={reason}>{withCode(reason)}</li>
              ))}
            </ul>
          </Callout>
        )}
      </div>
    </Section>
  );
}
