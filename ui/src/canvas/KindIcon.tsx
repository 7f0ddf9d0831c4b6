import {
  ArrowRight,
  Binary,
  Bot,
  Box,
  BrainCircuit,
  Code,
  Database,
  FileText,
  Flag,
  Globe,
  Library,
  ListChecks,
  ListOrdered,
  type LucideIcon,
  Merge,
  MessageCircleQuestion,
  MessageSquareText,
  Network,
  Play,
  Plug,
  RefreshCw,
  Repeat,
  Scissors,
  Search,
  Sparkles,
  Split,
  SquareFunction,
  Timer,
  Workflow,
  Wrench,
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
  ["each", Repeat],
  ["prompt", MessageSquareText],
  ["script", Code],
  ["tools", Wrench],
  ["mcp", Plug],
  ["load", FileText],
  ["split", Scissors],
  ["embed", Binary],
  ["index", Library],
  ["retrieve", Search],
  ["sequential", ListOrdered],
  ["parallel", Split],
  ["loop", RefreshCw],
  ["supervisor", Network],
  ["plan_execute", ListChecks],
  ["deep_agent", BrainCircuit],
  ["start", Play],
  ["end", Flag],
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
