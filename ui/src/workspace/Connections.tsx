import { RotateCcw, Settings2 } from "lucide-react";
import { commands } from "../bindings";
import { showConnections } from "../connections/ConnectionsPage";
import { SectionIcon } from "../connections/SectionIcon";
import { IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { confirm } from "../controls/dialog";
import { Section } from "../controls/Section";
import { showToast } from "../controls/toast";
import { withConsent } from "../trust/withConsent";
import { useWorkspace } from "./store";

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
    if ((await withConsent(() => commands.resetDatabase(name))) === undefined) return;
    showToast({ tone: "done", message: `${name} is back to its seed data.` });
  });
}

export function Connections() {
  const workspace = useWorkspace((state) => state.workspace);
  if (!workspace) return null;
  const { connections, settings_error } = workspace;
  const manage = (
    <IconButton icon={Settings2} label="Manage connections" onClick={() => showConnections()} />
  );
  return (
    <Section title="Connections" actions={manage}>
      {settings_error && <Callout tone="error">{settings_error}</Callout>}
      {!settings_error && connections.length === 0 && (
        <p className="hint">No models, services or databases yet.</p>
      )}
      <ul className="scroll">
        {connections.map(({ section, name, detail, scripted, seeded }) => (
          <li key={`${section} ${name}`} className="row" style={{ gap: 0 }}>
            <button
              type="button"
              className="list-row grow"
              title={detail}
              onClick={() => showConnections({ section, name })}
            >
              <SectionIcon section={section} />
              <span className="grow clip">{name}</span>
              {scripted && <ScriptedBadge />}
            </button>
            {seeded && (
              <IconButton
                icon={RotateCcw}
                label={`Reset ${name}`}
                onClick={() => askToReset(name)}
              />
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
