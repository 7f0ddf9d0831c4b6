import { CornerDownRight, GitBranch, Trash2 } from "lucide-react";
import type { OutlineEdge } from "../bindings";
import { deleteSelection } from "../canvas/editing";
import { isAbout, type Wire } from "../canvas/wires";
import { Button, IconButton } from "../controls/Button";
import { edit } from "../editor/store";
import { propertiesOf } from "../form/schema";
import { asObject, asText, type JsonObject } from "../json/json";
import { Branches } from "./Branches";
import { ConfigForm, ProblemNotes, type SettingsProps } from "./ConfigForm";

const EDGE = {
  properties: {
    map: {
      type: "object",
      additionalProperties: { type: "string" },
      description: "Target path, then source path. An empty path is the whole value.",
    },
    only: { enum: ["data", "control"], description: "An edge carries both unless one is chosen." },
  },
};

function configure({ from, to }: OutlineEdge, { only, map }: JsonObject) {
  return edit({
    type: "configure_edge",
    from,
    to,
    only: only === "data" || only === "control" ? only : null,
    map: Object.entries(asObject(map)).map(([target, source]) => ({
      target,
      source: asText(source) ?? "",
    })),
  });
}

export function WireSettings({ outline, problems, wire }: SettingsProps & { wire: Wire }) {
  const { source: from, target: to, edge } = wire;
  const own = problems.filter((one) => isAbout(one, wire));
  const value = {
    only: edge?.only,
    map: Object.fromEntries(edge?.map.map(({ target, source }) => [target, source]) ?? []),
  };
  return (
    <>
      <div className="stack tight">
        <div className="row">
          <h2 className="title grow clip">
            {from} → {to}
          </h2>
          <IconButton
            icon={Trash2}
            label="Delete the edge"
            onClick={() => deleteSelection(outline)}
          />
        </div>
        {wire.onError && (
          <p className="faint">
            An error edge. When {from} fails, the run goes on, and {to} gets a <code>Failure</code>{" "}
            with <code>kind</code>, <code>node</code>, <code>message</code> and{" "}
            <code>in_doubt</code>.
          </p>
        )}
        <ProblemNotes problems={own} />
      </div>
      {edge && (
        <div className="stack">
          <ConfigForm
            outline={outline}
            problems={[]}
            root={EDGE}
            properties={propertiesOf(EDGE)}
            value={value}
            onChange={(field, next) => configure(edge, { ...value, [field]: next })}
          />
          <Button
            icon={GitBranch}
            onClick={() => edit({ type: "add_case", from, to, when: "true" })}
          >
            Make it a case of a branch
          </Button>
          {from !== "start" && (
            <Button
              icon={CornerDownRight}
              onClick={() =>
                edit({ type: "disconnect", from, to }, { type: "connect_error", from, to })
              }
            >
              Make it an error edge
            </Button>
          )}
        </div>
      )}
      <Branches
        outline={outline}
        problems={problems.filter((one) => !own.includes(one))}
        from={from}
      />
    </>
  );
}
