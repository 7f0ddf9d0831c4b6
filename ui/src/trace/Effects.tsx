import { Zap } from "lucide-react";
import { useState } from "react";
import type { EffectView } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { counted, formatMoment } from "../controls/format";
import { StatusBadge } from "../controls/Status";
import { PayloadView } from "../run/PayloadView";
import { useRun } from "../run/store";

export function Effects() {
  const effects = useRun((run) => run.effects);
  if (effects.length === 0) {
    return (
      <Empty icon={Zap}>
        No effects. Anything a run writes to the outside is recorded here first.
      </Empty>
    );
  }
  return (
    <div className="scroll rows">
      {effects.map((effect) => (
        <Effect key={effect.id} effect={effect} />
      ))}
    </div>
  );
}

function Effect({ effect }: { effect: EffectView }) {
  const [open, setOpen] = useState(effect.id === 0);
  return (
    <details className="effect" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="list-row">
        <Zap className="faint" />
        <strong>{effect.node}</strong>
        <StatusBadge status={effect.status} />
        <span className="faint">
          {effect.effect}, {counted(effect.attempts, "attempt")}
          {effect.supplied && ", result supplied by a person"}
        </span>
        <code className="grow clip faint" title="Idempotency key">
          {effect.key}
        </code>
        <span className="figure">{formatMoment(effect.at)}</span>
      </summary>
      {open && (
        <div>
          <PayloadView title="Request" payload={effect.request} />
          <PayloadView title="Result" payload={effect.result} />
          {effect.error && <Callout tone="error">{effect.error}</Callout>}
        </div>
      )}
    </details>
  );
}
