import { useState } from "react";
import { Button } from "../controls/Button";
import { formatMoment } from "../controls/format";
import { Section } from "../controls/Section";
import { StatusIcon } from "../controls/Status";
import { openRun } from "../shell/navigation";
import { useWorkspace } from "../workspace/store";
import { useRun } from "./store";

const PAGE = 100;

export function RunList() {
  const runs = useWorkspace((state) => state.runs);
  const open = useRun((run) => run.id);
  const [limit, setLimit] = useState(PAGE);
  const waiting = runs.filter(({ status }) => status === "waiting").length;
  return (
    <Section
      title="Runs"
      actions={
        waiting > 0 && (
          <span className="badge" data-tone="waiting">
            {waiting} waiting
          </span>
        )
      }
    >
      {runs.length === 0 && (
        <p className="hint">Runs are kept here, also those from the command line.</p>
      )}
      <ul className="scroll">
        {runs.slice(0, limit).map((run) => (
          <li key={run.id}>
            <button
              type="button"
              className="list-row"
              title={`${run.id}: ${run.status}`}
              data-run={run.id}
              aria-current={run.id === open}
              onClick={() => openRun(run)}
            >
              <StatusIcon status={run.status} />
              <span className="grow clip">{run.graph}</span>
              <span className="figure">
                {run.status === "waiting" ? run.id.slice(0, 7) : formatMoment(run.started_at)}
              </span>
            </button>
          </li>
        ))}
        {runs.length > limit && (
          <li>
            <Button look="quiet" onClick={() => setLimit(limit * 2)}>
              Show older runs
            </Button>
          </li>
        )}
      </ul>
    </Section>
  );
}
