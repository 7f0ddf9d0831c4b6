import { type Consent, commands, type Failure } from "../bindings";
import { Button } from "../controls/Button";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { AccessList } from "./AccessList";

/**
 * Sends a command that Rust may refuse for want of the user's agreement, asks them if it does,
 * and sends it again. Undefined means that they said no, and nothing happened.
 */
export async function withConsent<T>(command: () => Promise<T>): Promise<T | undefined> {
  try {
    return await command();
  } catch (failure) {
    const consent = (failure as Partial<Failure> | undefined)?.consent;
    if (!consent) throw failure;
    if (!(await ask(consent))) return undefined;
    await commands.agree(consent);
    return withConsent(command);
  }
}

function ask({ folder, new: fresh, known }: Consent): Promise<boolean> {
  return new Promise((answer) => {
    function allow() {
      answer(true);
      closeDialog();
    }
    const changed = known.length > 0;
    showDialog(
      <Dialog
        title={changed ? "This workspace asks for more" : "Trust this workspace?"}
        look="roomy"
      >
        <div className="stack padded scroll consent">
          <p className="prose">
            <code>{folder}</code> reaches outside its own folder. Allow this only if you know where
            it came from. You are asked again when anything is added.
          </p>
          <AccessList all={[...fresh, ...known]} fresh={changed ? fresh : []} />
        </div>
        <footer className="actions">
          <Button onClick={closeDialog}>Don't allow</Button>
          <Button look="primary" onClick={allow}>
            Allow
          </Button>
        </footer>
      </Dialog>,
      () => answer(false),
    );
  });
}
