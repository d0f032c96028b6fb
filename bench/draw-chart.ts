// Draws docs/performance.svg from the latest results.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chartOf } from "./chart.ts";
import { loadResults } from "./results.ts";
import { ROOT } from "./settings.ts";

const panels = [
  { heading: "Standard jobs", results: loadResults("jobs") },
  { heading: "Varied jobs", results: loadResults("varied") },
  { heading: "Held-out jobs", results: loadResults("held-out") },
];
if (new Set(panels.map(({ results }) => `${results.scale} ${results.runs}`)).size > 1)
  throw new Error("The latest results differ in --scale or --runs. Run: npm run bench -- jobs varied held-out");
writeFileSync(join(ROOT, "docs/performance.svg"), chartOf(panels));
