import { GitCompareArrows } from "lucide-react";
import { commands, type RunSummary } from "../bindings";
import { IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { StatusIcon } from "../controls/Status";
import { useRunsRevision } from "../run/list";
import { showComparison } from "../runs/Comparison";
import { shortId } from "../runs/format";
import { openRun } from "../shell/navigation";
import { useLatest } from "../shell/useLatest";

/** The run that a run descends from, and all of that run's forks. */
export function ForkTree({ run }: { run: string }) {
  const family = useLatest("", [run, useRunsRevision()], () => commands.runFamily(run)).value ?? [];
  const open = family.find(({ id }) => id === run);
  if (family.length < 2 || !open) return null;
  // A fork whose parent was deleted stands at the top.
  const parentOf = ({ parent }: RunSummary) => family.find(({ id }) => id === parent?.run);

  const forksOf = (parent: RunSummary | undefined) => (
    <ul className="forks">
      {family
        .filter((one) => parentOf(one) === parent)
        .map((one) => (
          <li key={one.id}>
            <div className="row">
              <button
                type="button"
                className="list-row"
                aria-current={one === open}
                data-fork={one.id}
                onClick={() => openRun(one)}
              >
                <StatusIcon status={one.status} />
                <code>{shortId(one.id)}</code>
                <span className="grow clip faint">
                  {one.parent
                    ? `from step ${one.parent.step} ${one.parent.graph && `of ${one.parent.graph}`}`
                    : "original"}
                </span>
              </button>
              <IconButton
                icon={GitCompareArrows}
                label={`Compare with ${shortId(one.id)}`}
                style={{ visibility: one === open ? "hidden" : undefined }}
                onClick={() => showComparison(one, open)}
              />
            </div>
            {forksOf(one)}
          </li>
        ))}
    </ul>
  );
  return <Section title="Forks">{forksOf(undefined)}</Section>;
}
