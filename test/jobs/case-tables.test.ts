import { testCaseTables } from "../support/case-tables.ts";
import { newFolder } from "../support/run.ts";

await testCaseTables(newFolder, { workers: 2 });
