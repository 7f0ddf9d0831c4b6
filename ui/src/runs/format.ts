import type { Usage } from "../bindings";

/** A generated id is known by its start; one that a person chose is shown whole. */
export const shortId = (id: string) => (/^[0-9a-f]{12}$/.test(id) ? id.slice(0, 7) : id);

/** Which item some work belongs to, for each `each` node around it. */
export const formatItems = (items: number[]) => items.map((item) => `item ${item}`).join(", ");

export const formatCount = (count: number) => count.toLocaleString();

/** Prices are in whatever currency the user thinks in, so a cost has no sign. */
export const formatCost = (cost: number) =>
  cost.toLocaleString(
    undefined,
    cost < 1
      ? { maximumSignificantDigits: 3 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  );

export const formatTokens = ({
  input_tokens,
  output_tokens,
}: Pick<Usage, "input_tokens" | "output_tokens">) =>
  `${formatCount(input_tokens)} in, ${formatCount(output_tokens)} out`;

/** A total that leaves out a model with no price is only a floor. */
export const formatTotalCost = ({ cost, unpriced }: Usage) =>
  cost === null ? undefined : `${unpriced.length > 0 ? "at least " : ""}${formatCost(cost)}`;

/** The values at the start of some JSON text, which tell runs apart better than its field names. */
export function valuesIn(preview: string): string {
  if (preview === "null") return "no input";
  const parts = [...preview.matchAll(/"((?:\\.|[^"\\])*)"?(:)?|[-\w.+]+/g)];
  return parts.flatMap(([word, text, isName]) => (isName ? [] : (text ?? word))).join(" · ");
}
