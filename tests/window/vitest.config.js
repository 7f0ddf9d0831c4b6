import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The limits only bound a failure: every wait is on a condition.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    fileParallelism: false,
  },
});
