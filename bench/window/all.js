// Times the real window.
import { say } from "../../scripts/shell.js";
import { canvas, edit, launch } from "./canvas.js";
import { Rig } from "./rig.js";
import { burst, chat, workloads } from "./running.js";
import { list, long } from "./stored.js";

export const IN_THE_WINDOW = { canvas, launch, burst, edit, long, list, workloads, chat };

/** The table's rows for these groups, each timed on a machine of its own. */
export async function timeWindow(programs, groups) {
  const rows = [];
  for (const name of groups) {
    say(`window: ${name}`);
    const rig = new Rig(programs);
    try {
      rows.push(...(await IN_THE_WINDOW[name](rig)));
    } catch (error) {
      // The other rows are still worth having.
      console.error(error);
      rows.push([name, "failed", "", "", ""]);
      process.exitCode = 1;
    } finally {
      await rig.dispose();
    }
  }
  return rows;
}
