import { CircleHelp, CircleSlash, Recycle, Repeat2, TriangleAlert, Zap } from "lucide-react";
import type { commands } from "../bindings";
import { Section } from "../controls/Section";
import { withCode } from "../controls/withCode";
import { Changes } from "../json/Changes";
import { Inline } from "../json/JsonTree";
import { formatItems } from "../runs/format";

type Effects = Awaited<ReturnType<typeof commands.previewFork>>["effects"];

/** Of one node's effects with the same fate, this many are spelt out. */
const SHOWN = 5;

const FATES = {
  reused: {
    Icon: Recycle,
    tone: "done",
    label: "reused",
    means: "Done already. The fork gets the recorded result and sends nothing.",
  },
  fires: {
    Icon: Zap,
    tone: "warning",
    label: "would fire",
    means: "Not done yet. The fork asks you before sending it.",
  },
  repeats: {
    Icon: Repeat2,
    tone: "warning",
    label: "would repeat",
    means: "Done already, at another place. The fork asks before sending it a second time.",
  },
  conflicts: {
    Icon: TriangleAlert,
    tone: "warning",
    label: "differs",
    means: "Done already, with another request. The fork asks before sending this one too.",
  },
  in_doubt: {
    Icon: CircleHelp,
    tone: "warning",
    label: "in doubt",
    means: "Its outcome is unknown, so the fork asks you what to do.",
  },
  not_reached: {
    Icon: CircleSlash,
    tone: "note",
    label: "not reached",
    means: "The original run did this. The fork does not undo it.",
  },
};

/** What a fork would do to the outside, a card for each node and fate. */
export function ForkEffects({ effects, ending }: { effects: Effects; ending: string }) {
  const cards = new Map<string, Effects>();
  for (const effect of effects) {
    const key = `${effect.fate} ${effect.node}`;
    const alike = cards.get(key) ?? [];
    alike.push(effect);
    cards.set(key, alike);
  }
  return (
    <Section title="Effects from here on">
      <ul className="stack tight">
        <li className="faint prose">
          {withCode(ending)} {effects.length === 0 && "It meets no effect on the way."}
        </li>
        {[...cards].map(([key, alike]) => (
          <Card key={key} alike={alike} />
        ))}
      </ul>
    </Section>
  );
}

function Card({ alike }: { alike: Effects }) {
  const [first] = alike;
  if (!first) return null;
  const { Icon, tone, label, means } = FATES[first.fate];
  return (
    <li className="outlined stack tight">
      <div className="row">
        <strong className="clip">{first.node}</strong>
        <span className="grow faint">
          {alike.length > 1 ? `×${alike.length}` : formatItems(first.items)}
        </span>
        <span className="badge" data-tone={tone}>
          <Icon />
          {label}
        </span>
      </div>
      <p className="faint small">{means}</p>
      {alike.slice(0, SHOWN).map((effect, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: equal requests differ only in their order
        <Request key={index} effect={effect} mayBeSent={tone === "warning"} />
      ))}
      {alike.length > SHOWN && <p className="faint small">And {alike.length - SHOWN} more.</p>}
    </li>
  );
}

/** What may be sent is shown whole, since an amount tends to come last. */
function Request({ effect, mayBeSent }: { effect: Effects[number]; mayBeSent: boolean }) {
  const { changes, request } = effect;
  if (changes.length > 0) return <Changes changes={changes} />;
  if (mayBeSent && request.json !== null) return <Inline json={request.json} />;
  return (
    <code className="clip faint" title={request.json ?? request.preview}>
      {request.preview}
    </code>
  );
}
