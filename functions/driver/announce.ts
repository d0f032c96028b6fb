import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import { RUN_ENDED } from "../../common/deployment.ts";
import { RunError } from "../../common/errors.ts";
import type { RunStatus } from "../../driver/report/report.ts";
import { clientConfig } from "../../io/stores/aws-client.ts";

const client = new EventBridgeClient(clientConfig({ maxSockets: 1 }));

/** Tells EventBridge that a run has ended or paused. After a hand-over, there is no caller left to tell. */
export async function announce({ runId, job, state, error }: RunStatus): Promise<void> {
  const Detail = JSON.stringify({ runId, job, status: state, error: error?.message });
  const entry = { Source: RUN_ENDED.source, DetailType: RUN_ENDED.detailType, Detail };
  const { FailedEntryCount, Entries } = await client.send(new PutEventsCommand({ Entries: [entry] }));
  // A refused entry comes back in a reply of 200.
  if (FailedEntryCount) throw new RunError(`EventBridge refused the run's event: ${Entries?.[0]?.ErrorMessage}`);
}
