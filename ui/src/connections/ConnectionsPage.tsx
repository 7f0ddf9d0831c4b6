import { Plug, Plus, ShieldCheck } from "lucide-react";
import { useRef, useState } from "react";
import { type ConnectionSort, type ConnectionView, commands } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, confirm, Dialog, showDialog } from "../controls/dialog";
import { Empty } from "../controls/Empty";
import { showPicker } from "../controls/picker";
import { Section } from "../controls/Section";
import { useLoaded } from "../controls/useLoaded";
import { Agreed } from "../trust/Agreed";
import { useWorkspace } from "../workspace/store";
import { ConnectionForm } from "./ConnectionForm";
import { SectionIcon } from "./SectionIcon";

const TITLES = {
  models: "Models",
  http: "HTTP services",
  databases: "Databases",
  mcp: "MCP servers",
};

type Named = Pick<ConnectionView, "section" | "name">;
type Shown = { saved?: Named; sort?: ConnectionSort; trust?: true };

export const showConnections = (saved?: Named) => showDialog(<ConnectionsPage first={{ saved }} />);

function ConnectionsPage({ first }: { first: Shown }) {
  const workspace = useWorkspace((state) => state.workspace);
  const sorts = useLoaded(commands.connectionSorts).value ?? [];
  const [shown, setShown] = useState(first);
  const edited = useRef(false);
  const all = workspace?.connections ?? [];
  const saved = all.find(
    ({ section, name }) => section === shown.saved?.section && name === shown.saved.name,
  );
  const sort = shown.sort ?? sorts.find(({ id }) => id === saved?.form);

  function show(next: Shown) {
    edited.current = false;
    setShown(next);
  }

  function leave(go: () => void) {
    if (!edited.current) return go();
    confirm(
      "Discard unsaved edits?",
      "Your changes to this connection will be lost.",
      "Discard",
      go,
    );
  }

  function add() {
    const choices = sorts.map((one) => ({
      name: one.label,
      icon: <SectionIcon section={one.section} />,
      pick: () => show({ sort: one }),
    }));
    showPicker("Add a connection", choices);
  }

  return (
    <Dialog title="Connections" look="page" onClose={() => leave(closeDialog)}>
      <div className="connections">
        <nav className="pane" aria-label="All connections">
          <Button icon={Plus} onClick={() => leave(add)}>
            Add a connection
          </Button>
          <div className="scroll">
            {Object.entries(TITLES).map(([section, title]) => {
              const listed = all.filter((one) => one.section === section);
              if (listed.length === 0) return null;
              return (
                <Section key={section} title={title}>
                  {listed.map((one) => (
                    <Row
                      key={one.name}
                      {...one}
                      open={one === saved}
                      onClick={() => one === saved || leave(() => show({ saved: one }))}
                    />
                  ))}
                </Section>
              );
            })}
          </div>
          <button
            type="button"
            className="list-row"
            aria-current={shown.trust}
            onClick={() => leave(() => show({ trust: true }))}
          >
            <ShieldCheck className="faint" /> Trust
          </button>
        </nav>
        {shown.trust ? (
          <Agreed />
        ) : sort ? (
          <ConnectionForm
            key={`${sort.id} ${saved?.name} ${saved?.settings}`}
            sort={sort}
            others={sorts.filter(({ section }) => section === sort.section)}
            onSort={(next) => show({ saved, sort: next })}
            saved={saved}
            onEdit={() => {
              edited.current = true;
            }}
            onRemoved={() => show({})}
            onSaved={(name) => show({ saved: { section: sort.section, name } })}
          />
        ) : workspace?.settings_error ? (
          <div className="padded">
            <Callout tone="error">{workspace.settings_error}</Callout>
          </div>
        ) : (
          <Empty icon={Plug}>
            <p>
              Nodes reach models, HTTP services, databases and MCP servers by the names given here.
            </p>
            <p>They are kept in superstep.json, which never holds a key.</p>
          </Empty>
        )}
      </div>
    </Dialog>
  );
}

type RowProps = ConnectionView & { open: boolean; onClick(): void };

function Row({ section, name, detail, open, onClick }: RowProps) {
  return (
    <button
      type="button"
      className="list-row tall"
      name={name}
      aria-current={open}
      onClick={onClick}
    >
      <SectionIcon section={section} />
      <span className="grow stack" style={{ gap: 0 }}>
        <span className="clip">{name}</span>
        <span className="clip faint small" title={detail}>
          {detail}
        </span>
      </span>
    </button>
  );
}
