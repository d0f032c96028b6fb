// `npm run localstack [-- start | stop]`
import { messageOf } from "../../common/errors.ts";
import { demonstrate } from "./demo.ts";
import { start, stop } from "./emulator.ts";
import { ENDPOINT, useLocalStack } from "./settings.ts";
import { deploy } from "./stack.ts";

async function startOnly(): Promise<void> {
  console.log(`${(await start()) ? "Started" : "Using the running"} LocalStack at ${ENDPOINT}.`);
}

async function startDeployAndRun(): Promise<void> {
  await startOnly();
  await demonstrate(await deploy());
}

const commands = new Map([
  [undefined, startDeployAndRun],
  ["start", startOnly],
  ["stop", stop],
]);

try {
  const command = commands.get(process.argv[2]);
  if (!command) throw new Error("Usage: npm run localstack [-- start | stop]");
  useLocalStack();
  await command();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
