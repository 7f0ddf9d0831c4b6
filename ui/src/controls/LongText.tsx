import { useState } from "react";

/** Laying out much more text than this at once stalls the window. */
const PAGE = 10_000;

/** A cut at `at`, moved so that it does not split a character. */
const cut = (text: string, at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);

/** Text of any length, of which a page is drawn until more is asked for. */
export function LongText({ text, fromEnd }: { text: string; fromEnd?: boolean }) {
  const [limit, setLimit] = useState(PAGE);
  // Whole pages are left out, so that the lines of a text that is growing keep their places.
  const start = fromEnd
    ? cut(text, Math.max(0, Math.floor((text.length - limit) / PAGE) * PAGE))
    : 0;
  const shown = text.slice(start, fromEnd ? undefined : cut(text, limit));
  const more = shown.length < text.length && (
    <button type="button" className="more" onClick={() => setLimit(limit * 4)}>
      {text.length - shown.length} {fromEnd ? "earlier" : "more"} characters…
    </button>
  );
  return (
    <>
      {fromEnd && more}
      {shown}
      {!fromEnd && more}
    </>
  );
}
