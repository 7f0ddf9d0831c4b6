import { Database, GitFork, Inbox, ListFilter, Server, X } from "lucide-react";
import { useState } from "react";
import type { RunSummary } from "../bindings";
import { IconButton } from "../controls/Button";
import { formatMoment } from "../controls/format";
import { Section } from "../controls/Section";
import { StatusIcon } from "../controls/Status";
import { showDatabase } from "../runs/files";
import { valuesIn } from "../runs/format";
import { showInbox } from "../runs/Inbox";
import { showRuns } from "../runs/RunsPage";
import { isServer } from "../runs/ServerDialog";
import { openRun } from "../shell/navigation";
import { VirtualList } from "../shell/VirtualList";
import { ALL_RUNS, useRuns } from "./list";
import { useRun } from "./store";

export function RunList() {
  const { list, error, runAt, onReach } = useRuns(ALL_RUNS);
  // Remembered, because a list that is scrolled far down no longer holds its first row.
  const [newest, setNewest] = useState<string>();
  if (runAt(0) && runAt(0)?.id !== newest) setNewest(runAt(0)?.id);
  // Remembered too, so that the way back stays when a server stops answering.
  const [elsewhere, setElsewhere] = useState<string | null>(null);
  if (list && list.database !== elsewhere) setElsewhere(list.database);
  const isNewestOpen = useRun(({ id }) => id === newest);
  return (
    <Section
      title="Runs"
      actions={
        <>
          {list && list.waiting > 0 && (
            <button
              type="button"
              className="badge"
              data-tone="waiting"
              aria-label="Inbox"
              title="Everything that waits for an answer"
              onClick={showInbox}
            >
              <Inbox />
              {list.waiting} waiting
            </button>
          )}
          <IconButton icon={ListFilter} label="All runs" onClick={showRuns} />
        </>
      }
    >
      {elsewhere && (
        <div className="list-row other-database" title={elsewhere}>
          {isServer(elsewhere) ? <Server /> : <Database />}
          <span className="grow clip">{elsewhere.split(/[\\/]/).at(-1)}</span>
          <IconButton
            icon={X}
            label="Back to the workspace's runs"
            onClick={() => showDatabase(null)}
          />
        </div>
      )}
      {error && <p className="hint prose">{error}</p>}
      {list?.total === 0 && !elsewhere && (
        <p className="hint">Runs are kept here, also those from the command line.</p>
      )}
      <VirtualList
        label="Recent runs"
        count={list?.total ?? 0}
        rowHeight={40}
        current={isNewestOpen ? 0 : -1}
        onReach={onReach}
      >
        {(index) => <RunRow run={runAt(index)} />}
      </VirtualList>
    </Section>
  );
}

function RunRow({ run }: { run: RunSummary | undefined }) {
  const isOpen = useRun(({ id }) => id === run?.id);
  if (!run) return null;
  return (
    <button
      type="button"
      className="list-row run-row"
      title={`${run.id}: ${run.status}\n${run.preview}`}
      data-run={run.id}
      aria-current={isOpen}
      onClick={() => openRun(run)}
    >
      <StatusIcon status={run.status} />
      <span className="clip">{run.graph}</span>
      <span className="figure">{formatMoment(run.started_at)}</span>
      <span className="row faint small">
        {run.parent && <GitFork />}
        <span className="clip">{valuesIn(run.preview)}</span>
      </span>
    </button>
  );
}
