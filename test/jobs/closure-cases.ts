// What functions take with them to tasks, from end to end.
import { defineCases } from "../support/check-cases.ts";
import { classCases } from "./closure-cases/classes.ts";
import { packageCases } from "./closure-cases/packages.ts";
import { processCases } from "./closure-cases/process.ts";
import { sharingCases } from "./closure-cases/sharing.ts";
import { variableCases } from "./closure-cases/variables.ts";

export default defineCases(async (sc) => {
  const three = () => sc.parallelize([1, 2, 3], 2);
  const inTask = (fn) => sc.parallelize([1], 1).map(fn).first();
  const tables = [variableCases, classCases, sharingCases, processCases, packageCases];
  return tables.flatMap((table) => table(sc, { three, inTask }));
});
