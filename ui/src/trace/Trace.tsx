import { Coins, ListTree, SearchX, Send } from "lucide-react";
import { useMemo, useState } from "react";
import { commands, type Span } from "../bindings";
import { IconButton } from "../controls/Button";
import { Empty } from "../controls/Empty";
import { Select } from "../controls/Select";
import { useRun } from "../run/store";
import { formatTokens, formatTotalCost } from "../runs/format";
import { useFocus } from "../shell/focus";
import { revealNode } from "../shell/navigation";
import { SearchBox } from "../shell/SearchBox";
import { useLatest } from "../shell/useLatest";
import { VirtualList } from "../shell/VirtualList";
import { askToExportTrace } from "./OtlpDialog";
import { showPrices } from "./PricesDialog";
import { narrowed, rowsOf, unfolded } from "./rows";
import { SpanRow } from "./SpanRow";
import { useShownSpan } from "./useShownSpan";

const FILTERS: Record<string, (span: Span) => boolean> = {
  Nodes: ({ kind }) => kind === "node",
  Agents: ({ component }) => component === "agent",
  "Model calls": ({ kind }) => kind === "model",
  "Tool calls": ({ kind }) => kind === "tool",
  "Errors and retries": ({ error, retries }) => error !== null || retries.length > 0,
};

export function Trace() {
  const run = useRun(({ head }) => head?.id);
  if (run) return <Waterfall run={run} />;
  return (
    <Empty icon={ListTree}>
      Every graph, node, model call and tool call of a run is listed here.
    </Empty>
  );
}

function Waterfall({ run }: { run: string }) {
  const spans = useRun((open) => open.spans);
  const selected = useShownSpan(useFocus(({ nodes }) => nodes[0])).span?.id;
  const [folded, setFolded] = useState<ReadonlySet<number>>(new Set());
  const [text, setText] = useState("");
  const [filter, setFilter] = useState<string>();
  const search = useLatest(run, [text, spans], async () =>
    text.trim() ? new Set(await commands.searchTrace(run, text.trim())) : undefined,
  );
  const found = search.value;

  const all = useMemo(() => rowsOf(spans), [spans]);
  const hasUsage = useMemo(() => spans.some(({ usage }) => usage !== null), [spans]);
  const wanted = useMemo(() => {
    const fits = FILTERS[filter ?? ""];
    if (!fits && !found) return undefined;
    return (span: Span) => (fits?.(span) ?? true) && (found?.has(span.id) ?? true);
  }, [filter, found]);
  const rows = useMemo(
    () => unfolded(wanted ? narrowed(all, wanted) : all, folded),
    [all, wanted, folded],
  );

  function fold(id: number) {
    const next = new Set(folded);
    if (!next.delete(id)) next.add(id);
    setFolded(next);
  }
  function show(index: number) {
    const span = rows[index]?.span;
    if (span) revealNode(span.path, span.id);
  }

  return (
    <>
      <div className="subbar">
        <SearchBox label="Search the trace" value={text} onChange={setText} />
        <Select
          label="Show"
          placeholder="Everything"
          clearable
          options={Object.keys(FILTERS)}
          value={filter}
          onChange={setFilter}
        />
        <Totals />
        <IconButton icon={Coins} label="Model prices" onClick={showPrices} />
        <IconButton
          icon={Send}
          label="Send the trace over OTLP"
          onClick={() => askToExportTrace(run)}
        />
      </div>
      {search.error || (wanted && rows.length === 0) ? (
        <Empty icon={SearchX}>{search.error ?? "Nothing in the trace matches."}</Empty>
      ) : (
        <VirtualList
          label="Spans"
          className={hasUsage ? "rows trace with-usage" : "rows trace"}
          count={rows.length}
          rowHeight={24}
          current={selected === undefined ? -1 : rows.findIndex(({ span }) => span.id === selected)}
          onMove={show}
        >
          {(index) => {
            const row = rows[index];
            return (
              row && (
                <SpanRow
                  row={row}
                  around={spans[row.span.parent ?? -1]}
                  total={all[0]?.to || 1}
                  selected={row.span.id === selected}
                  dimmed={wanted?.(row.span) === false}
                  folded={folded.has(row.span.id)}
                  onFold={() => fold(row.span.id)}
                  onSelect={() => show(index)}
                />
              )
            );
          }}
        </VirtualList>
      )}
    </>
  );
}

function Totals() {
  const usage = useRun(({ head }) => head?.usage);
  const used = usage && usage.input_tokens + usage.output_tokens > 0;
  const cost = usage && formatTotalCost(usage);
  return (
    <span className="figure usage grow clip">
      {used && `Tokens: ${formatTokens(usage)}`}
      {used && cost && ` · Cost: ${cost}`}
    </span>
  );
}
