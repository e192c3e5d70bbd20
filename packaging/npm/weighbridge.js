#!/usr/bin/env node
// Runs the executable from this platform's package, with our arguments and streams, and ends as it ends.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

// A shell's statuses. They cannot be mistaken for weighbridge's own, and do not make a hook block a call.
const CANNOT_RUN = 126;
const NOT_FOUND = 127;
const SIGNAL_BASE = 128;

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

const IS_WINDOWS = process.platform === "win32";
const PLATFORM = `${process.platform}-${process.arch}`;
const PACKAGE = `weighbridge-${PLATFORM}`;

/**
 * Says why the executable cannot be started, and exits.
 * @param {string} message
 * @param {number} status
 * @returns {never}
 */
function fail(message, status) {
  console.error(`weighbridge: ${message}`);
  process.exit(status);
}

/**
 * The path of the executable. Exits if its package is not installed.
 * @returns {string}
 */
function findExecutable() {
  /** @type {{version: string, optionalDependencies?: Record<string, string>}} */
  const manifest = require("./package.json");
  const fromSource = "build it from source with `cargo install`";
  if (!manifest.optionalDependencies?.[PACKAGE]) {
    fail(`there is no ready-made executable for ${PLATFORM}: ${fromSource}.`, NOT_FOUND);
  }
  try {
    return require.resolve(`${PACKAGE}/${IS_WINDOWS ? "weighbridge.exe" : "weighbridge"}`);
  } catch {
    const musl = process.platform === "linux" ? `\nIt needs glibc. With musl, as on Alpine, ${fromSource}.` : "";
    return fail(
      `the package ${PACKAGE}@${manifest.version}, which holds the executable, is not installed.\n` +
        `Install it beside weighbridge, or install weighbridge again without --omit=optional.${musl}`,
      NOT_FOUND,
    );
  }
}

/**
 * Ends this process as `signal` ended the executable. A shell stops a loop only if its command died of Ctrl-C.
 * @param {NodeJS.Signals} signal
 * @returns {void}
 */
function endBySignal(signal) {
  process.exitCode = SIGNAL_BASE + constants.signals[signal];
  // Other signals get only the status: Node ignores SIGPIPE, and opens its debugger on SIGUSR1.
  if (STOP_SIGNALS.includes(signal)) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
}

/** @returns {void} */
function main() {
  const executable = findExecutable();
  // Listen first, or an early signal would leave the executable running alone. Node calls no listener until main returns.
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      // On Windows the console gives Ctrl-C to both processes, and kill() would allow no time to clean up.
      if (!IS_WINDOWS) {
        child.kill(signal);
      }
    });
  }
  const child = spawn(executable, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => fail(`cannot run ${executable}: ${error.message}`, CANNOT_RUN));
  child.on("exit", (status, signal) => {
    if (signal) {
      endBySignal(signal);
    } else {
      process.exitCode = status ?? CANNOT_RUN;
    }
  });
}

main();
