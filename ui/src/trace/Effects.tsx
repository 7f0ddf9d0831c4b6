import { Zap } from "lucide-react";
import { useState } from "react";
import type { EffectView } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { counted, formatMoment } from "../controls/format";
import { StatusBadge } from "../controls/Status";
import { PayloadView } from "../run/PayloadView";
import { useRun } from "../run/store";
import { formatItems } from "../runs/format";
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

function historyOf({ effect, attempts, reused, supplied }: EffectView) {
  if (reused) return "reused, and not sent by this run";
  if (attempts === 0) return "not sent; a person chose its result";
  const sent = `${effect}, ${counted(attempts, "attempt")}`;
  return supplied ? `${sent}, result supplied by a person` : sent;
}

function Effect({ effect, open, toggle }: { effect?: EffectView; open: boolean; toggle(): void }) {
  if (!effect) return null;
  return (
    <>
      <button type="button" className="list-row" aria-expanded={open} onClick={toggle}>
        <Zap className="faint" />
        <strong>{effect.node}</strong>
        {effect.items.length > 0 && <span className="faint">{formatItems(effect.items)}</span>}
        <StatusBadge status={effect.status} />
        <span className="faint">{historyOf(effect)}</span>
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
