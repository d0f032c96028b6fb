import { isObject } from "../contents.ts";
import { type GraphNode, type Identities, refsOf, SUPPLIED } from "../graph.ts";

/** Numbers the objects that a job's copies are made from, so that a task can tell which copies are of the same one. */
export class IdentityRegister {
  private readonly numbers = new WeakMap<object, number>();
  private count = 0;

  /** Covers what the user's or a package's code can reach. */
  identify(nodes: readonly GraphNode[], values: readonly unknown[]): Identities {
    const identities = new Uint32Array(nodes.length);
    const isReached = Uint8Array.from(nodes, ({ author }) => (author ? 1 : 0));
    const queue = [...nodes.keys()].filter((index) => isReached[index]);
    for (const index of queue) {
      const value = values[index];
      if (isObject(value) && !SUPPLIED.has(nodes[index].recipe.kind)) identities[index] = this.numberOf(value);
      for (const ref of refsOf(nodes[index])) {
        if (typeof ref !== "bigint" || isReached[Number(ref)]) continue;
        isReached[Number(ref)] = 1;
        queue.push(Number(ref));
      }
    }
    return identities;
  }

  has(object: object): boolean {
    return this.numbers.has(object);
  }

  private numberOf(object: object): number {
    let number = this.numbers.get(object);
    if (number === undefined) this.numbers.set(object, (number = ++this.count));
    return number;
  }
}
