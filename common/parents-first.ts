/**
 * Everything that `root` rests on, itself included, parents first. The walk keeps its own stack, since a lineage can be
 * far deeper than the call stack.
 */
export function parentsFirst<T>(root: T, parentsOf: (item: T) => readonly T[]): T[] {
  const order: T[] = [];
  const seen = new Set([root]);
  const stack = [{ item: root, parents: parentsOf(root).values() }];
  while (stack.length > 0) {
    const { item, parents } = stack[stack.length - 1];
    const { done, value: parent } = parents.next();
    if (done) {
      order.push(item);
      stack.pop();
    } else if (!seen.has(parent)) {
      seen.add(parent);
      stack.push({ item: parent, parents: parentsOf(parent).values() });
    }
  }
  return order;
}
