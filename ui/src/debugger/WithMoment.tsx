import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Moment } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { useRun } from "../run/store";
import { useMoment } from "./moment";

type Props = { icon: LucideIcon; idle: string; children(moment: Moment): ReactNode };

/** A panel about the superstep in view, or the reason why there is none. */
export function WithMoment({ icon, idle, children }: Props) {
  const isOpen = useRun(({ id }) => id !== null);
  const { moment, error } = useMoment();
  if (!isOpen) return <Empty icon={icon}>{idle}</Empty>;
  if (error) return <Callout tone="error">{error}</Callout>;
  if (moment === null) return <Empty icon={icon}>The run has not entered this graph.</Empty>;
  return moment && children(moment);
}
