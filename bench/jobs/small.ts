// The same jobs as Small.scala.
import { add, defineSuite } from "./suite.ts";

export default defineSuite({
  async "ten records"({ sc }) {
    const sums = sc
      .parallelize([1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 2)
      .map((n) => [n % 3, n])
      .reduceByKey(add, 2);
    return (await sums.values().collect()).sort((a, b) => a - b);
  },
});
