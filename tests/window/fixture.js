import { test as base, expect } from "vitest";
import { Machine } from "./machine.js";
import { ModelServer } from "./model-server.js";

export const test = base.extend({
  machine: async ({ task }, use) => {
    const machine = new Machine();
    await use(machine);
    if (task.result?.state === "fail") await machine.keepEvidence(task.name).catch(console.error);
    await machine.dispose();
  },
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const server = new ModelServer();
    await server.start();
    await use(server);
    server.stop();
  },
  studio: ({ machine }, use) => machine.openStudio().then(use),
});

/** An expectation that waits for the window to catch up. */
export const eventually = (read) => expect.poll(read);
