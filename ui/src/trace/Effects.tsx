import { Zap } from "lucide-react";
import { useState } from "react";
import type { EffectView } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { counted, formatMoment } from "../controls/format";
import { StatusBadge } from "../controls/Status";
import { PayloadView } from "../run/PayloadView";
import { useRun } from "../run/store";
import { VirtualList } from "../shell/VirtualList";

export function Effects() {
  const effects = useRun((run) => run.effects);
  const [open, setOpen] = useState(0);
  if (effects.length === 0) {
    return (
      <Empty icon={Zap}>
        No effects. Anything a run writes to the outside is recorded here first.
      </Empty>
    );
  }
  return (
    <VirtualList label="Ledger" className="rows" count={effects.length} rowHeight={26} measured>
      {(index) => (
        <Effect
          effect={effects[index]}
          open={index === open}
          toggle={() => setOpen(index === open ? -1 : index)}
        />
      )}
    </VirtualList>
  );
}

function Effect({ effect, open, toggle }: { effect?: EffectView; open: boolean; toggle(): void }) {
  if (!effect) return null;
  return (
    <>
      <button type="button" className="list-row" aria-expanded={open} onClick={toggle}>
        <Zap className="faint" />
        <strong>{effect.node}</strong>
        <StatusBadge status={effect.status} />
        <span className="faint">
          {effect.effect}, {counted(effect.attempts, "attempt")}
          {effect.reused && ", reused and not sent by this run"}
          {effect.supplied && ", result supplied by a person"}
        </span>
        <code className="grow clip faint" title="Idempotency key">
          {effect.key}
        </code>
        <span className="figure">{formatMoment(effect.at)}</span>
      </button>
      {open && (
        <div className="effect">
          <PayloadView title="Request" payload={effect.request} />
          <PayloadView title="Result" payload={effect.result} />
          {effect.error && <Callout tone="error">{effect.error}</Callout>}
        </div>
      )}
    </>
  );
}
