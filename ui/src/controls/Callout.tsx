import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { withCode } from "./withCode";

const ICONS = { error: CircleAlert, warning: TriangleAlert, done: CircleCheck, note: Info };

type Props = { tone: keyof typeof ICONS; actions?: ReactNode; children: ReactNode };

export function Callout({ tone, actions, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className="callout" data-tone={tone} role={tone === "error" ? "alert" : "status"}>
      <Icon />
      <div className="grow prose">
        {typeof children === "string" ? withCode(children) : children}
      </div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}
