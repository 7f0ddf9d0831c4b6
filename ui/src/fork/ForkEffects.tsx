import { CircleHelp, CircleSlash, Recycle, TriangleAlert, Zap } from "lucide-react";
import type { commands } from "../bindings";
import { Section } from "../controls/Section";
import { withCode } from "../controls/withCode";

type Effects = Awaited<ReturnType<typeof commands.previewFork>>["effects"];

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
  conflicts: {
    Icon: TriangleAlert,
    tone: "warning",
    label: "differs",
    means: "Done already, with another request. The fork shows you both and asks.",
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

/** What a fork would do to the outside, a line for each node and fate. */
export function ForkEffects({ effects, ending }: { effects: Effects; ending: string }) {
  const lines = new Map<string, Effects[number] & { count: number }>();
  for (const effect of effects) {
    const key = `${effect.fate} ${effect.node}`;
    lines.set(key, { ...effect, count: (lines.get(key)?.count ?? 0) + 1 });
  }
  return (
    <Section title="Effects from here on">
      <ul className="stack tight">
        <li className="faint prose">
          {withCode(ending)} {effects.length === 0 && "It meets no effect on the way."}
        </li>
        {[...lines].map(([key, { node, fate, request, count }]) => {
          const { Icon, tone, label, means } = FATES[fate];
          return (
            <li key={key} className="outlined stack tight">
              <div className="row">
                <strong className="clip">{node}</strong>
                <span className="grow faint">{count > 1 && `×${count}`}</span>
                <span className="badge" data-tone={tone}>
                  <Icon />
                  {label}
                </span>
              </div>
              <p className="faint small">{means}</p>
              {request && count === 1 && (
                <code className="clip faint" title={request.json ?? request.preview}>
                  {request.preview}
                </code>
              )}
            </li>
          );
        })}
      </ul>
    </Section>
  );
}
