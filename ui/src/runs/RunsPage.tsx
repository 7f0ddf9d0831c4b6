import {
  Database,
  FileDown,
  FileUp,
  GitCompareArrows,
  GitFork,
  History,
  Scissors,
  Server,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import type { RunStatus, RunSummary } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Checkbox } from "../controls/Checkbox";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { Empty } from "../controls/Empty";
import { counted, formatMoment } from "../controls/format";
import { Select } from "../controls/Select";
import { StatusBadge } from "../controls/Status";
import { ALL_RUNS, type RunFilter, useRuns } from "../run/list";
import { openRun } from "../shell/navigation";
import { SearchBox } from "../shell/SearchBox";
import { VirtualList } from "../shell/VirtualList";
import { showComparison } from "./Comparison";
import { askToOpenDatabase, askToOpenRunFile, askToSaveRun } from "./files";
import { shortId } from "./format";
import { askToDelete, askToPrune } from "./removal";
import { askForServer } from "./ServerDialog";

const STATUSES: RunStatus[] = ["running", "waiting", "paused", "failed", "crashed", "completed"];

export const showRuns = () => showDialog(<RunsPage ticked={[]} />);

/** The list with one run ticked, for the user to tick another. */
export const showRunsToCompare = (run: RunSummary) => showDialog(<RunsPage ticked={[run]} />);

const instead = (action: () => unknown) => () => {
  closeDialog();
  return action();
};

function RunsPage({ ticked: initial }: { ticked: RunSummary[] }) {
  const [filter, setFilter] = useState(ALL_RUNS);
  const [ticked, setTicked] = useState(initial);
  const { list, error, runAt, onReach } = useRuns(filter);
  const narrow = (part: Partial<RunFilter>) => setFilter({ ...filter, ...part });
  const [first, second] = ticked;
  function tick(run: RunSummary) {
    const others = ticked.filter(({ id }) => id !== run.id);
    setTicked(others.length < ticked.length ? others : [...ticked, run]);
  }

  return (
    <Dialog title={list?.database ? `Runs in ${list.database}` : "Runs"} look="wide">
      <div className="subbar roomy">
        <SearchBox label="Search runs" value={filter.text} onChange={(text) => narrow({ text })} />
        <Select
          label="Status"
          placeholder="Any status"
          clearable
          options={STATUSES}
          value={filter.status ?? undefined}
          onChange={(chosen) => narrow({ status: STATUSES.find((one) => one === chosen) ?? null })}
        />
        <Select
          label="Graph"
          placeholder="Any graph"
          clearable
          options={list?.graphs ?? []}
          value={filter.graph ?? undefined}
          onChange={(graph) => narrow({ graph: graph ?? null })}
        />
        <span className="grow" />
        <span className="figure">{list && counted(list.total, "run")}</span>
      </div>
      {error && <Callout tone="error">{error}</Callout>}
      {list?.total === 0 ? (
        <Empty icon={History}>{list.graphs.length > 0 ? "No run matches." : "No runs yet."}</Empty>
      ) : (
        <VirtualList
          label="Runs found"
          className="rows"
          count={list?.total ?? 0}
          rowHeight={30}
          onReach={onReach}
        >
          {(index) => {
            const run = runAt(index);
            const isTicked = ticked.some(({ id }) => id === run?.id);
            return run && <Row run={run} ticked={isTicked} tick={() => tick(run)} />;
          }}
        </VirtualList>
      )}
      <footer className="actions">
        <Button look="quiet" icon={FileUp} onClick={instead(askToOpenRunFile)}>
          Open a run file
        </Button>
        <Button look="quiet" icon={Database} onClick={instead(askToOpenDatabase)}>
          Open a database
        </Button>
        <Button look="quiet" icon={Server} onClick={instead(askForServer)}>
          Connect to a server
        </Button>
        <Button look="quiet" icon={Scissors} onClick={askToPrune}>
          Prune
        </Button>
        <span className="grow" />
        <span className="figure">{first && `${ticked.length} ticked`}</span>
        <Button
          icon={Trash2}
          disabled={!first}
          onClick={() => askToDelete(ticked, () => setTicked([]))}
        >
          Delete
        </Button>
        <Button
          icon={FileDown}
          disabled={ticked.length !== 1}
          onClick={() => first && askToSaveRun(first)}
        >
          Save as a file
        </Button>
        <Button
          look="primary"
          icon={GitCompareArrows}
          title="Tick two runs to compare them"
          disabled={ticked.length !== 2}
          onClick={() => first && second && showComparison(first, second)}
        >
          Compare
        </Button>
      </footer>
    </Dialog>
  );
}

function Row({ run, ticked, tick }: { run: RunSummary; ticked: boolean; tick(): void }) {
  return (
    <div className="row runs-row">
      <Checkbox label={`Tick ${run.id}`} checked={ticked} onChange={tick}>
        {false}
      </Checkbox>
      <button
        type="button"
        className="list-row"
        data-selected={ticked}
        onClick={instead(() => openRun(run))}
      >
        <span>
          <StatusBadge status={run.status} />
        </span>
        <code className="clip">{shortId(run.id)}</code>
        <span className="row">
          <span className="clip">{run.graph}</span>
          {run.parent && <GitFork className="faint" role="img" aria-label="A fork" />}
        </span>
        <code className="clip faint">{run.preview}</code>
        <span className="figure" title={new Date(run.started_at).toLocaleString()}>
          {formatMoment(run.started_at)}
        </span>
      </button>
    </div>
  );
}
