import { useState } from "react";
import { commands } from "../bindings";
import { Checkbox } from "../controls/Checkbox";
import { showDialog } from "../controls/dialog";
import { useLoaded } from "../controls/useLoaded";
import { Field } from "../form/Field";
import { resetRuns } from "../run/list";
import { closeRun } from "../run/store";
import { FormDialog, TextInput } from "../shell/FormDialog";

const LAST_ADDRESS = "server-address";

export const askForServer = () => showDialog(<ServerDialog />);

/** Whether the runs that are listed are a server's, and not a file's. */
export const isServer = (database: string) => /^https?:\/\//.test(database);

function ServerDialog() {
  const [address, setAddress] = useState(localStorage.getItem(LAST_ADDRESS) ?? "");
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(true);
  const hasKeychain = useLoaded(commands.checkKeychain).value !== undefined;
  async function connect() {
    await commands.connectServer(address, token, hasKeychain && remember);
    localStorage.setItem(LAST_ADDRESS, address.trim());
    closeRun();
    resetRuns();
  }
  return (
    <FormDialog
      title="Connect to a server"
      verb="Connect"
      ready={address.trim() !== "" && (hasKeychain || token.trim() !== "")}
      submit={connect}
    >
      <p className="faint">
        Its runs are listed and followed here. An answer goes to the server, which acts on it. A
        fork runs on this machine.
      </p>
      <Field name="Address">
        <TextInput
          label="Address"
          placeholder="https://runs.example.com"
          value={address}
          onChange={setAddress}
        />
      </Field>
      <Field name="Token">
        <input
          type="password"
          className="input"
          autoComplete="off"
          aria-label="Token"
          placeholder={hasKeychain ? "Leave empty if it is in the keychain" : undefined}
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </Field>
      {hasKeychain && (
        <Checkbox
          label="Keep the token in the keychain"
          checked={remember}
          onChange={setRemember}
        />
      )}
    </FormDialog>
  );
}
