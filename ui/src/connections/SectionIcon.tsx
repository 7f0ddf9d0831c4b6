import { Database, Globe, Plug, Sparkles } from "lucide-react";
import type { Section } from "../bindings";

const ICONS = { models: Sparkles, http: Globe, databases: Database, mcp: Plug };

export function SectionIcon({ section }: { section: Section }) {
  const Icon = ICONS[section];
  return <Icon className="faint" />;
}
