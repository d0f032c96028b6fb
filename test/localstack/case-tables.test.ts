import { testCaseTables } from "../support/case-tables.ts";
import { DATA, newId } from "./support/stack.ts";

await testCaseTables(() => `s3://${DATA}/${newId()}`, { on: "aws" });
