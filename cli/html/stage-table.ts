import type { RunReport } from "../../driver/report/report.ts";
import { bytes, duration, number } from "../format.ts";
import { type Content, html, type Markup, section } from "./markup.ts";
import { colourOf, type StageMetrics } from "./stage-metrics.ts";
import { timeScale } from "./timeline.ts";

/** Skew is marked from this ratio up, unless the tasks are too small for it to matter. */
const HIGH_SKEW = 3;
const FEW_RECORDS = 10_000;

const NOTHING = html`<span class="muted">–</span>`;
const size = (amount: number): Content => (amount ? bytes(amount) : NOTHING);
const flagged = (text: Content): Markup => html`<mark>${text}</mark>`;

function skew({ taskRecords: { max, mean } }: StageMetrics): Content {
  if (!mean) return NOTHING;
  const text = `${(max / mean).toFixed(1)}×`;
  return max >= HIGH_SKEW * mean && max > FEW_RECORDS ? flagged(text) : text;
}

const COLUMNS: Record<string, (stage: StageMetrics) => Content> = {
  Tasks: ({ done, tasks }) => (done === tasks ? number(tasks) : `${number(done)}/${number(tasks)}`),
  Failures: ({ failures }) => (failures ? flagged(number(failures)) : NOTHING),
  "Median task": ({ done, taskMs }) => (done ? duration(taskMs.median) : NOTHING),
  "Longest task": ({ done, taskMs }) => (done ? duration(taskMs.max) : NOTHING),
  "Records read": ({ recordsRead }) => number(recordsRead),
  Skew: skew,
  "Shuffle read": ({ shuffleBytesRead }) => size(shuffleBytesRead),
  "Shuffle written": ({ shuffleBytesWritten }) => size(shuffleBytesWritten),
  Spilled: ({ spilledBytes }) => (spilledBytes ? flagged(bytes(spilledBytes)) : NOTHING),
  "Cache read": ({ cacheBytesRead }) => size(cacheBytesRead),
  "Cache written": ({ cacheBytesWritten }) => size(cacheBytesWritten),
};

export function stageTableSection(report: RunReport, stages: readonly StageMetrics[]): Markup {
  const place = timeScale(report);
  const rows = stages.map((stage) => {
    const { id, label, startedAt, endedAt } = stage;
    const { x, width } = place(startedAt, endedAt);
    return html`<tr id="stage-${id}" class="${colourOf(id)}">
      <th scope="row" title="${label}"><i class="key"></i><b>${id}</b> ${label}</th>
      <td>
        <div class="span" title="${duration(endedAt - startedAt)}"><i style="margin-left:${x};width:${width}"></i></div>
      </td>
      ${Object.values(COLUMNS).map((cell) => html`<td>${cell(stage)}</td>`)}
    </tr>`;
  });
  const headings = ["Stage", "When", ...Object.keys(COLUMNS)].map((name) => html`<th scope="col">${name}</th>`);
  const note = "Skew is the most records that one task read, over the mean.";
  return section(
    "figures",
    "By stage",
    note,
    html`<table>
      <thead>
        <tr>
          ${headings}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>`,
  );
}
