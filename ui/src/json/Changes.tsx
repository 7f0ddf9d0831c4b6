import { Fragment, useState } from "react";
import { Button } from "../controls/Button";
import { Inline } from "./JsonTree";

const PAGE = 50;

type Sides = { before: string | null; after: string | null };

/** What was there and what is, as the lines of a diff. */
export function Diff({ before, after }: Sides) {
  return (
    <div>
      {before !== null && <Line tone="error" sign="−" json={before} />}
      {after !== null && <Line tone="done" sign="+" json={after} />}
    </div>
  );
}

function Line({ tone, sign, json }: { tone: string; sign: string; json: string }) {
  return (
    <div className="diff-line mono" data-tone={tone}>
      <span>{sign}</span>
      <Inline json={json} />
    </div>
  );
}

/** The fields in which two values differ. */
export function Changes({ changes }: { changes: (Sides & { path: string[] })[] }) {
  const [limit, setLimit] = useState(PAGE);
  return (
    <>
      <dl className="changes">
        {changes.slice(0, limit).map((change) => (
          <Fragment key={JSON.stringify(change.path)}>
            <dt className="mono prose">{change.path.join(".") || "value"}</dt>
            <dd>
              <Diff {...change} />
            </dd>
          </Fragment>
        ))}
      </dl>
      {changes.length > limit && (
        <Button look="quiet" onClick={() => setLimit(limit * 2)}>
          {changes.length - limit} more…
        </Button>
      )}
    </>
  );
}
