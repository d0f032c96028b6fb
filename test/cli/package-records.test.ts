import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jobFile, newFolder, ROOT } from "../support/run.ts";
import { eventually, newUser } from "./support.ts";

test("a resumed driver gets a package's instances back from the journal", async () => {
  const { mayfly } = newUser();
  const [reached, opened] = ["reached", "opened"].map((name) => join(newFolder(), name));
  const file = jobFile(
    `const sum = await sc.range(1, 4, 1, 2).map((n) => new Decimal(n).div(10)).reduce((a, b) => a.plus(b));
    writeFileSync(${JSON.stringify(reached)}, "");
    while (!existsSync(${JSON.stringify(opened)})) await new Promise((resolve) => setTimeout(resolve, 20));
    return sum instanceof Decimal && sum.times(2).toNumber();`,
    `import { existsSync, writeFileSync } from "node:fs"; import { Decimal } from "${ROOT}node_modules/decimal.js/decimal.mjs";`,
  );
  const first = mayfly("run", file, "--run-id", "killed");
  await eventually(() => expect(existsSync(reached)).toBe(true));
  first.signal("SIGKILL");
  await first;
  writeFileSync(opened, "");
  expect(await mayfly("resume", "killed")).toMatchObject({ code: 0, stdout: "1.2\n" });
});
