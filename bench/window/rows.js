// The cells of a row: what was timed, ours, the baseline, their ratio and the target.
import { duration, times } from "../figures.js";

const verdict = (target, isMet) => `${target}${isMet ? "" : ", missed"}`;

export const plain = (title, ours) => [title, duration(ours), "", "", ""];

export const within = (title, ours, limit) => [
  ...plain(title, ours).slice(0, -1),
  verdict(duration(limit), ours <= limit),
];

export const faster = (title, ours, baseline, lead) => [
  title,
  duration(ours),
  duration(baseline),
  `${times(baseline / ours)} as fast`,
  verdict(`${lead}×`, baseline / ours >= lead),
];

export const near = (title, ours, baseline, most) => [
  title,
  duration(ours),
  duration(baseline),
  `${times(ours / baseline)} as long`,
  verdict(`within ${most}×`, ours / baseline <= most),
];
