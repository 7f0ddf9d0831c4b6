// PostgreSQL and Temporal on free loopback ports, empty, for as long as this process lives.
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { output, run } from "../shell.js";
import { installWithApt } from "../system-packages.js";
import { ensureProgram } from "./install.js";
import { freePort, HOST, start } from "./start.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";
const NOBODY = 65534;

/** The folder of PostgreSQL's programs: Debian's, or elsewhere conda-forge's. */
export async function ensurePostgres() {
  if (!existsSync("/etc/debian_version")) return ensureProgram("postgresql", "17", "*");
  installWithApt(["postgresql", "openssl", "procps"]);
  return join(DEBIAN_VERSIONS, String(Math.max(...readdirSync(DEBIAN_VERSIONS))), "bin");
}

/** Gives the server's URL, without a database's name, and the file of its certificate. */
export async function startPostgres(programs) {
  const folder = mkdtempSync(join(tmpdir(), "superstep-postgres-"));
  // PostgreSQL does not run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const [data, passwordFile, password] = [join(folder, "data"), join(folder, "pw"), randomUUID()];
  writeFileSync(passwordFile, password);
  const options = { ...user, cwd: folder };
  const settings = ["--username=test", "--auth=password", "--encoding=UTF8", "--locale=C"];
  run(join(programs, "initdb"), [...settings, "--pwfile", passwordFile, "--no-sync", data], {
    ...options,
    stdio: ["ignore", "ignore", "inherit"],
  });

  const certificate = join(data, "server.crt");
  const request = [
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"],
    ["-addext", `subjectAltName=IP:${HOST}`, "-addext", "basicConstraints=critical,CA:FALSE"],
    ["-keyout", join(data, "server.key"), "-out", certificate],
  ];
  run("openssl", request.flat(), { ...options, stdio: "ignore" });

  const port = await freePort();
  const address = ["-h", HOST, "-p", port];
  const isReady = () => output(join(programs, "pg_isready"), address) !== undefined;
  const args = ["-D", data, ...address, "-k", "", "-c", "ssl=on"];
  await start(join(programs, "postgres"), args, isReady, { ...options, killSignal: "SIGQUIT" });
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return { url: `postgres://test:${password}@${HOST}:${port}`, certificate };
}

/** Starts the development server, and points this process's environment at it and no other. */
export async function startTemporal(programs) {
  for (const name of Object.keys(process.env)) {
    if (name.startsWith("TEMPORAL_")) delete process.env[name];
  }
  const [port, noSettings] = [await freePort(), join(programs, "..", "empty.toml")];
  writeFileSync(noSettings, "");
  process.env.TEMPORAL_CONFIG_FILE = noSettings;
  process.env.TEMPORAL_ADDRESS = `${HOST}:${port}`;
  const temporal = join(programs, "temporal");
  const args = [
    ["server", "start-dev", "--headless", "--ip", HOST, "--port", port],
    ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
  ];
  const isReady = () => output(temporal, ["workflow", "count"]) !== undefined;
  await start(temporal, args.flat(), isReady);
}
