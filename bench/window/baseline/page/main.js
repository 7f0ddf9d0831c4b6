// React Flow as its quickstart has it, with a simple custom node. It starts empty.
import "@xyflow/react/style.css";
import { Background, Handle, ReactFlow, useNodesState } from "@xyflow/react";
import { createElement as h, memo } from "react";
import { createRoot } from "react-dom/client";

const Plain = memo(({ id, data }) =>
  h(
    "div",
    { className: "plain" },
    h(Handle, { type: "target", position: "top" }),
    h("strong", null, id),
    h("div", null, data.expr),
    h(Handle, { type: "source", position: "bottom" }),
  ),
);
const nodeTypes = { plain: Plain };

function Flow({ initial, edges }) {
  const [nodes, , onNodesChange] = useNodesState(initial);
  const onInit = (flow) => Object.assign(window, { flow });
  const view = { minZoom: 0.02, defaultViewport: { x: 80, y: 40, zoom: 0.8 } };
  return h(ReactFlow, { nodes, edges, nodeTypes, onNodesChange, onInit, ...view }, h(Background));
}

const root = createRoot(document.getElementById("root"));

/** Draws a graph file. */
window.show = ({ name, nodes, edges, layout }) => {
  const node = ([id, [x, y]]) => ({ id, type: "plain", position: { x, y }, data: nodes[id] ?? {} });
  const edge = ({ from, to }) => ({ id: `${from}>${to}`, source: from, target: to });
  root.render(
    h(Flow, { key: name, initial: Object.entries(layout).map(node), edges: edges.map(edge) }),
  );
};
window.show({ name: "", nodes: {}, edges: [], layout: {} });
