import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { commands } from "../bindings";
import { Button } from "../controls/Button";
import { Empty } from "../controls/Empty";
import { useLoaded } from "../controls/useLoaded";
import { AccessList } from "./AccessList";

/** What the user has allowed the open workspace, and the way to take it back. */
export function Agreed() {
  const { value: agreed } = useLoaded(commands.agreed);
  const [withdrawn, setWithdrawn] = useState(false);
  if (!agreed) return null;
  if (withdrawn || agreed.length === 0) {
    return (
      <Empty icon={ShieldCheck}>
        You are asked before this workspace starts a program, sends a request or touches a file
        outside its folder.
      </Empty>
    );
  }
  return (
    <div className="pane">
      <div className="stack padded scroll">
        <h2 className="title">What you have allowed this workspace</h2>
        <AccessList all={agreed} />
      </div>
      <footer className="actions">
        <Button onClick={() => commands.withdrawAgreement().then(() => setWithdrawn(true))}>
          Take it all back
        </Button>
      </footer>
    </div>
  );
}
