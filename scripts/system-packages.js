// The compiler and the WebKit libraries that the window is built with.
import { existsSync } from "node:fs";
import { fail, output, run, say } from "./shell.js";

const TO_BUILD = [
  "build-essential",
  "ca-certificates",
  "curl",
  "pkg-config",
  "libwebkit2gtk-4.1-dev",
];
const TO_TEST = ["webkit2gtk-driver", "xvfb", "dbus", "gnome-keyring"];

export function ensureSystemPackages({ testing }) {
  if (existsSync("/etc/debian_version")) {
    installWithApt(testing ? [...TO_BUILD, ...TO_TEST] : TO_BUILD);
  } else if (process.platform === "linux") {
    if (output("pkg-config", ["--exists", "webkit2gtk-4.1"]) === undefined) {
      fail(`Install a C compiler, pkg-config and the WebKitGTK 4.1 headers, then try again.
  Fedora: sudo dnf install gcc-c++ pkgconf webkit2gtk4.1-devel
  Arch:   sudo pacman -S base-devel webkit2gtk-4.1
The window tests also need WebKitWebDriver, Xvfb, D-Bus and GNOME Keyring.`);
    }
  } else if (process.platform === "darwin") {
    if (!output("xcode-select", ["--print-path"])) {
      fail("Install Apple's command line tools with `xcode-select --install`, then try again.");
    }
  } else {
    say("The build needs the Microsoft C++ Build Tools and the WebView2 runtime.");
  }
}

export function installWithApt(packages) {
  const missing = packages.filter(
    (name) => !output("dpkg-query", ["--status", name])?.includes(" ok installed\n"),
  );
  if (missing.length === 0) return;

  const names = missing.join(" ");
  const sudo = process.getuid() === 0 ? [] : ["sudo"];
  if (sudo.length > 0 && !output("sudo", ["--version"])) {
    fail(`Some packages are missing, and so is sudo. As root, run: apt-get install ${names}`);
  }
  say(`Installing with ${[...sudo, "apt-get"].join(" ")}: ${names}`);
  const [program, ...apt] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  // One unreachable third-party source makes `update` exit with 100; `install` decides.
  run(program, [...apt, "update"], { accept: [0, 100] });
  run(program, [...apt, "install", "--yes", "--no-install-recommends", ...missing]);
}
