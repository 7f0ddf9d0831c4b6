export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const digits = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: value < 100 ? 2 : 3 });

export function duration(seconds) {
  if (seconds >= 1) return `${digits(seconds)} s`;
  if (seconds >= 1e-3) return `${digits(seconds * 1e3)} ms`;
  return seconds >= 1e-7 ? `${digits(seconds * 1e6)} µs` : `${digits(seconds * 1e9)} ns`;
}

export const megabytes = (bytes) => `${digits(bytes / 1e6)} MB`;

export const times = (ratio) => `${digits(ratio)}×`;

/** Prints a Markdown table. A cell with nothing in it shows a dash. */
export function table(head, rows) {
  if (rows.length === 0) return;
  const line = (cells) => `| ${cells.map((cell) => cell || "–").join(" | ")} |`;
  console.log(`\n${[head, head.map(() => "---"), ...rows].map(line).join("\n")}`);
}
