import "@fontsource-variable/inter/index.css";
import "@fontsource-variable/jetbrains-mono/index.css";
import "@xyflow/react/base.css";
import "./styles/tokens.css";
import "./styles/base.css";
import "./controls/controls.css";
import "./controls/overlays.css";
import "./canvas/canvas.css";
import "./connections/connections.css";
import "./form/form.css";
import "./json/json.css";
import "./debugger/debugger.css";
import "./runs/runs.css";
import "./shell/panels.css";
import "./shell/shell.css";
import "./trace/trace.css";
import "./trust/trust.css";
import { ReactFlowProvider } from "@xyflow/react";
import { createRoot } from "react-dom/client";
import { messageOf } from "./controls/failure";
import { showToast } from "./controls/toast";
import { loadTheRest } from "./shell/later";
import { Shell } from "./shell/Shell";
import { launch } from "./workspace/actions";

// An action that has no form to show its failure in lets it rise to here.
const report = (failure: unknown) => showToast({ tone: "error", message: messageOf(failure) });
window.addEventListener("unhandledrejection", (event) => report(event.reason));
window.addEventListener("error", (event) => event.error && report(event.error));

createRoot(document.getElementById("root") as HTMLElement).render(
  <ReactFlowProvider>
    <Shell />
  </ReactFlowProvider>,
);
// A timer set during a frame fires once that frame is painted.
launch().finally(() => requestAnimationFrame(() => setTimeout(loadTheRest)));
