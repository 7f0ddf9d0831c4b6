// `npm test`: the Rust tests, the interface's unit tests, then the real window under WebDriver.
import { cargo, setUp } from "./set-up.js";
import { run, say } from "./shell.js";

setUp({ testing: true });

say("Rust tests");
cargo("test");

say("Interface tests");
run("npx", ["vitest", "run", "--root", "ui"]);

if (process.platform === "linux") {
  say("Window tests");
  cargo("build", "--bins");
  run("npx", ["vitest", "run", "--root", "tests/window"]);
} else {
  say("The window tests were not run: they need WebKitWebDriver, which is for Linux only.");
}
