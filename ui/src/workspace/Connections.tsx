import { Database, Globe, Plug, RotateCcw, Sparkles } from "lucide-react";
import { commands } from "../bindings";
import { IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { confirm } from "../controls/dialog";
import { Section } from "../controls/Section";
import { showToast } from "../controls/toast";
import { useWorkspace } from "./store";

const ICONS = { models: Sparkles, http: Globe, databases: Database, mcp: Plug };

export function ScriptedBadge() {
  return (
    <span
      className="badge"
      data-tone="model"
      title="Replies come from rules in superstep.json, not from an LLM."
    >
      scripted
    </span>
  );
}

function askToReset(name: string) {
  const consequence = "Everything written to this database is replaced by its seed data.";
  confirm(`Reset ${name}?`, consequence, "Reset", async () => {
    await commands.resetDatabase(name);
    showToast({ tone: "done", message: `${name} is back to its seed data.` });
  });
}

export function Connections() {
  const workspace = useWorkspace((state) => state.workspace);
  if (!workspace) return null;
  const { connections, settings_error } = workspace;
  return (
    <Section title="Connections">
      {settings_error && <Callout tone="error">{settings_error}</Callout>}
      {!settings_error && connections.length === 0 && (
        <p className="hint">Name models, services and databases in superstep.json.</p>
      )}
      <ul className="scroll">
        {connections.map(({ section, name, detail, scripted, seeded }) => {
          const Icon = ICONS[section];
          return (
            <li
              key={`${section} ${name}`}
              className="list-row"
              title={detail}
              style={{ paddingRight: 0 }}
            >
              <Icon className="faint" />
              <span className="grow clip">{name}</span>
              {scripted && <ScriptedBadge />}
              {seeded && (
                <IconButton
                  icon={RotateCcw}
                  label={`Reset ${name}`}
                  onClick={() => askToReset(name)}
                />
              )}
            </li>
          );
        })}
      </ul>
    </Section>
  );
}
