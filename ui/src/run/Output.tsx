import { Terminal } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { Button } from "../controls/Button";
import { Empty } from "../controls/Empty";
import { LongText } from "../controls/LongText";
import { StatusIcon } from "../controls/Status";
import { PayloadView } from "./PayloadView";
import { RunFailure } from "./RunPanel";
import { useRun } from "./store";

const PAGE = 30;

/** The run's result once it has one, above what its models have said. */
export function Output() {
  const { head, spans, texts } = useRun();
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const finished = Boolean(head?.output || head?.error);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && following.current) element.scrollTop = finished ? 0 : element.scrollHeight;
  });

  const [limit, setLimit] = useState(PAGE);
  const calls = useMemo(() => spans.filter(({ kind }) => kind === "model"), [spans]);
  const spoken = calls.filter(({ id }) => texts[id]);
  if (!head)
    return <Empty icon={Terminal}>Run the graph to see its streamed text and its result.</Empty>;
  if (!finished && spoken.length === 0) return <Empty icon={Terminal}>No output yet.</Empty>;
  return (
    <div
      ref={scroller}
      className="scroll padded stack"
      style={{ paddingTop: finished ? 4 : 10 }}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        following.current = finished
          ? scrollTop === 0
          : scrollTop + clientHeight > scrollHeight - 8;
      }}
    >
      <PayloadView title="Result" payload={head.output} />
      <RunFailure error={head.error} />
      {spoken.length > limit && (
        <Button look="quiet" onClick={() => setLimit(limit * 2)}>
          {spoken.length - limit} earlier…
        </Button>
      )}
      {spoken.slice(-limit).map(({ id, path, implementation, status }) => (
        <div key={id} data-streamed={status}>
          <div className="row small">
            <StatusIcon status={status} />
            <strong>{path}</strong>
            <span className="faint">{implementation}</span>
          </div>
          <p className={/^[{[]/.test(texts[id] ?? "") ? "prose spoken mono" : "prose spoken"}>
            <LongText text={texts[id] ?? ""} fromEnd={status === "running"} />
          </p>
        </div>
      ))}
    </div>
  );
}
