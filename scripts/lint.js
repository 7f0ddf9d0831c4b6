// `npm run lint`: formatting, lints and types, for Rust and TypeScript.
import { cargo, setUp } from "./set-up.js";
import { run, say } from "./shell.js";

setUp({ testing: false });

say("Biome and tsc");
run("npx", ["biome", "ci", "--error-on-warnings", "."]);
run("npx", ["tsc", "--project", "ui"]);

say("rustfmt and clippy");
run("cargo", ["fmt", "--all", "--check"]);
for (const features of [[], ["--features", "superstep-cli/cluster"]]) {
  cargo("clippy", "--all-targets", ...features, "--", "--deny", "warnings");
}

// The workspace turns on features that `cargo install` of this one package would not.
say("The command by itself");
run("cargo", ["check", "--locked", "--package", "superstep-cli"]);
