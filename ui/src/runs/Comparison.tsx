import { Split } from "lucide-react";
import type { ReactNode } from "react";
import { commands, type Difference, type RunSummary } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog, isDialogOpen, showDialog } from "../controls/dialog";
import { formatDuration } from "../controls/format";
import { Section } from "../controls/Section";
import { StatusBadge } from "../controls/Status";
import { withCode } from "../controls/withCode";
import { labelOf } from "../debugger/Timeline";
import { showStep } from "../debugger/travel";
import { Changes } from "../json/Changes";
import { loadedRun } from "../run/store";
import { openRun } from "../shell/navigation";
import { useLatest } from "../shell/useLatest";
import { VirtualList } from "../shell/VirtualList";
import { formatTokens, formatTotalCost, shortId } from "./format";

type Pair = { a: RunSummary; b: RunSummary };
type Compared = Awaited<ReturnType<typeof commands.compareRuns>>;

const SIDES = ["a", "b"] as const;

/** The older run is the one that the other is measured against. */
export function showComparison(one: RunSummary, other: RunSummary) {
  const [a, b] = one.started_at <= other.started_at ? [one, other] : [other, one];
  showDialog(<ComparisonDialog a={a} b={b} />);
}

async function visit(run: RunSummary, step: number | null) {
  while (isDialogOpen()) closeDialog();
  await openRun(run);
  if (step !== null) await showStep((await loadedRun()).steps[step]);
}

function ComparisonDialog(runs: Pair) {
  const { value, error } = useLatest("", [], () => commands.compareRuns(runs.a.id, runs.b.id));
  return (
    <Dialog title="Compare two runs" look="wide">
      {error && <Callout tone="error">{error}</Callout>}
      {value && (
        <div className="halves comparison">
          <div className="stack">
            <Totals runs={runs} compared={value} />
            <Path runs={runs} path={value.path} />
          </div>
          <div className="stack">
            <Divergence runs={runs} divergence={value.divergence} />
            {JSON.stringify(value.input) !== JSON.stringify(value.divergence?.differences) && (
              <Differences title="Input" changes={value.input} />
            )}
            <Differences title="Output" changes={value.output} />
            <Differences title="State" changes={value.state} />
          </div>
        </div>
      )}
    </Dialog>
  );
}

function Totals({ runs, compared }: { runs: Pair; compared: Compared }) {
  const row = (name: string, cell: (totals: Compared["a"]) => ReactNode) => (
    <tr>
      <th scope="row">{name}</th>
      {SIDES.map((side) => (
        <td key={side}>{cell(compared[side])}</td>
      ))}
    </tr>
  );
  return (
    <table className="totals">
      <thead>
        <tr>
          <td />
          {SIDES.map((side) => (
            <th key={side} scope="col" className="clip">
              <code className="toned" data-tone={side === "a" ? "error" : "done"}>
                {side === "a" ? "−" : "+"} {shortId(runs[side].id)}
              </code>{" "}
              {runs[side].parent ? "fork" : runs[side].graph}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {row("Status", ({ status }) => (
          <StatusBadge status={status} />
        ))}
        {row("Time", ({ duration_ms }) => formatDuration(duration_ms))}
        {row("Tokens", ({ usage }) => formatTokens(usage))}
        {row("Cost", ({ usage }) => formatTotalCost(usage) ?? "–")}
      </tbody>
    </table>
  );
}

function Path({ runs, path }: { runs: Pair; path: Compared["path"] }) {
  return (
    <section className="pane" aria-label="Path">
      <h2 className="heading">Path</h2>
      <VirtualList
        label="Steps of both runs"
        count={path.length}
        rowHeight={26}
        current={path.findIndex(({ same }) => !same)}
      >
        {(index) => {
          const row = path[index];
          return (
            row && (
              <div className="path-row" data-same={row.same}>
                <span className="figure">step {row.number}</span>
                {SIDES.map((side) => {
                  const taken = row[side];
                  return (
                    <button
                      key={side}
                      type="button"
                      className="list-row"
                      disabled={!taken}
                      onClick={() => visit(runs[side], taken?.step ?? null)}
                    >
                      <span className="clip">
                        {taken ? labelOf({ ...taken, number: row.number }) : "–"}
                      </span>
                    </button>
                  );
                })}
              </div>
            )
          );
        }}
      </VirtualList>
    </section>
  );
}

function Divergence({ runs, divergence }: { runs: Pair; divergence: Compared["divergence"] }) {
  if (!divergence) return <Callout tone="done">The two runs did the same at every step.</Callout>;
  return (
    <section className="outlined stack tight" aria-label="First divergence">
      <h2 className="row">
        <Split className="toned" data-tone="warning" />
        <strong className="grow">First divergence</strong>
        {SIDES.map((side) => (
          <Button key={side} look="quiet" onClick={() => visit(runs[side], divergence[side])}>
            See in {shortId(runs[side].id)}
          </Button>
        ))}
      </h2>
      <p className="prose">{withCode(divergence.description)}</p>
      <Changes changes={divergence.differences} />
    </section>
  );
}

function Differences({ title, changes }: { title: string; changes: Difference[] }) {
  return (
    <Section title={title}>
      {changes.length === 0 ? <p className="faint">The same.</p> : <Changes changes={changes} />}
    </Section>
  );
}
