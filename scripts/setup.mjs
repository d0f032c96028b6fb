// Installs and builds whatever is missing or stale. Plain JavaScript, since nothing is installed yet when it runs.
import { execSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const SOURCES = [
  "package-lock.json",
  "index.ts",
  "common",
  "codec",
  "io",
  "closure",
  "plan",
  "rdd",
  "executor",
  "driver",
  "functions",
  "client",
  "cli",
  "infra",
  "scripts",
];

function lastChange(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => lastChange(join(path, name))));
}

// Standard output is kept for the command that follows.
const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

if (lastChange("node_modules/.package-lock.json") < lastChange("package-lock.json")) run("npm ci --ignore-scripts");
if (lastChange("dist") < Math.max(...SOURCES.map(lastChange))) run("npm run --silent build");
