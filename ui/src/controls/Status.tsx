import {
  CircleArrowRight,
  CircleCheck,
  CircleHelp,
  CirclePause,
  CircleSlash,
  CircleStop,
  CircleX,
  CornerDownRight,
  LoaderCircle,
  MessageCircleQuestion,
  Unplug,
} from "lucide-react";

const ICONS = {
  queued: CircleArrowRight,
  running: LoaderCircle,
  streaming: LoaderCircle,
  sent: LoaderCircle,
  waiting: MessageCircleQuestion,
  paused: CirclePause,
  stopped: CircleStop,
  skipped: CircleSlash,
  done: CircleCheck,
  completed: CircleCheck,
  failed: CircleX,
  handled: CornerDownRight,
  crashed: Unplug,
  unknown: CircleHelp,
};

/** The status of a run, a node, a span or an effect. */
export type Status = keyof typeof ICONS;

export function StatusIcon({ status }: { status: Status }) {
  const Icon = ICONS[status];
  return (
    <Icon
      className={Icon === LoaderCircle ? "toned spin" : "toned"}
      data-tone={status}
      role="img"
      aria-label={status}
    />
  );
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span className="badge" data-tone={status}>
      <StatusIcon status={status} />
      {status}
    </span>
  );
}
