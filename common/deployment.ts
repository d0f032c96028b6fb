import { RunError } from "./errors.ts";

/** What the construct tells both functions about the stack, as JSON in one environment variable. */
export interface Deployment {
  readonly workBucket: string;
  /** Set for the driver only. */
  readonly taskFunction?: string;
  readonly taskMemoryMb: number;
  readonly taskTimeoutSeconds: number;
  readonly architecture: "arm64" | "x86_64";
}

export const DEPLOYMENT_VARIABLE = "MAYFLY_DEPLOYMENT";

/** The folder beside the driver's handler that holds one bundle for each deployed job, named as the job is. */
export const JOBS_FOLDER = "jobs";

/** The source and detail type of the EventBridge event that ends each run. */
export const RUN_ENDED = { source: "mayfly", detailType: "Mayfly Run Ended" } as const;

export function readDeployment(): Deployment {
  const json = process.env[DEPLOYMENT_VARIABLE];
  if (!json) throw new RunError(`${DEPLOYMENT_VARIABLE} is not set: deploy this function with the Mayfly construct.`);
  return JSON.parse(json) as Deployment;
}
