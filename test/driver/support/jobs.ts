/** Four map tasks, then two reduce tasks. */
export const SUMS = `sc.range(0, 100, 1, 4).map((n) => [n % 5, n]).reduceByKey((a, b) => a + b, 2)`;
export const TOTAL = `return ${SUMS}.values().sum();`;

export const isMap = ({ description }) => description.output.kind === "shuffle";
export const partitionOf = ({ description }) => description.pipelines[0].partition;

/** Gives `fault` for the first `times` launches or calls that pass `test`. */
export const first = (times, test, fault) => (event) => (test(event) && times-- > 0 ? fault : undefined);

export const isTaskRead =
  (kind) =>
  ({ by, method, uri }) =>
    by === "task" && method === "get" && uri.endsWith(kind);
