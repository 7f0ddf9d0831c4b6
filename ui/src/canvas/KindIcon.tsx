import {
  ArrowRight,
  Bot,
  Box,
  Database,
  Globe,
  type LucideIcon,
  Merge,
  MessageCircleQuestion,
  Sparkles,
  SquareFunction,
  Timer,
  Workflow,
} from "lucide-react";
import { useKind } from "../workspace/store";

const ICONS = new Map<string, LucideIcon>([
  ["agent", Bot],
  ["ask", MessageCircleQuestion],
  ["delay", Timer],
  ["http", Globe],
  ["join", Merge],
  ["model", Sparkles],
  ["passthrough", ArrowRight],
  ["sql", Database],
  ["subgraph", Workflow],
  ["transform", SquareFunction],
]);

/** A node kind's icon, in the colour of its family. */
export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS.get(kind) ?? Box;
  return (
    <span className="kind-icon" data-tone={useKind(kind)?.family ?? "flow"} title={kind}>
      <Icon />
    </span>
  );
}
