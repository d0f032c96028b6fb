import { addDays, format, getDefaultOptions, setDefaultOptions, startOfWeek } from "date-fns";
import { addDays as addDaysTo } from "date-fns/fp/addDays";
import { de } from "date-fns/locale/de";
import { cloneDeep, curry, flow, groupBy, matches, memoize, once, partialRight, set, template } from "lodash-es";
import TinyQueue from "tinyqueue";
import { z } from "zod";

const Order = z.object({
  id: z.coerce.number().int(),
  tags: z.array(z.string()).default([]),
  kind: z.enum(["a", "b"]).optional(),
});
const Tree = z.object({
  n: z.number(),
  get children() {
    return z.array(Tree).optional();
  },
});

export const packageCases = (sc, { three, inTask }) => [
  {
    name: "closures made by lodash",
    run() {
      const k = 2,
        scale = memoize((x) => x * k),
        add = curry((a, b) => a + b),
        greet = template("<%= n %>!"),
        base = once(() => 100);
      return three()
        .map(
          flow(
            scale,
            add(1),
            partialRight((a, b) => a - b, 1),
          ),
        )
        .map((n) => ({ n }))
        .filter(matches({ n: 4 }))
        .map((row) => greet(row) + base())
        .collect();
    },
    is: ["4!100"],
  },
  {
    name: "lodash on captured data",
    run() {
      const rows = [{ k: "a" }];
      return inTask(() => groupBy(cloneDeep(rows), "k"));
    },
    is: { a: [{ k: "a" }] },
  },
  {
    name: "lodash changes captured data",
    run() {
      const totals = {};
      return inTask(() => set(totals, "a.b", 1));
    },
    fails: /`totals`/,
  },
  {
    name: "a package's collection is read",
    run() {
      const queue = new TinyQueue([2, 1]);
      return inTask(() => queue.peek());
    },
    is: 1,
  },
  {
    name: "a package's collection is added to",
    run() {
      const found = { queue: new TinyQueue() };
      return three().foreach((x) => found.queue.push(x));
    },
    fails: /A task changed `found`/,
  },
  {
    name: "a package used in the job between two transformations",
    run() {
      const first = three().map((x) => cloneDeep(x));
      set({}, "x.y[0]", 1);
      return first.map((x) => cloneDeep(x)).collect();
    },
    is: [1, 2, 3],
  },
  {
    name: "date-fns",
    run: () =>
      three()
        .map((x) => addDays(new Date(2020, 0, 1), x))
        .map(addDaysTo(1))
        .map((day) => format(day, "d MMMM", { locale: de }))
        .first(),
    is: "3 Januar",
  },
  {
    name: "date-fns defaults, set and unset",
    async run() {
      const weekStart = () =>
        inTask(() => [startOfWeek(new Date(2020, 0, 1)).getDay(), Object.keys(getDefaultOptions()).length]);
      setDefaultOptions({ weekStartsOn: 1 });
      const during = await weekStart();
      setDefaultOptions({ weekStartsOn: undefined });
      return [during, await weekStart()];
    },
    is: [
      [1, 1],
      [0, 0],
    ],
  },
  {
    name: "date-fns defaults changed between transformations",
    run() {
      const month = () => format(new Date(2020, 0, 1), "MMMM"),
        before = three().map(month);
      setDefaultOptions({ locale: de });
      const after = before.map((first) => [first, month()]);
      setDefaultOptions({ locale: undefined });
      return after.first();
    },
    is: ["January", "Januar"],
  },
  {
    name: "zod schemas",
    run: () =>
      inTask(() => [
        Order.parse({ id: "1" }),
        Order.extend({ b: z.email() }).safeParse({ id: 1, b: "x" }).success,
        Tree.parse({ n: 1, children: [{ n: 2 }] }).children.length,
      ]),
    is: [{ id: 1, tags: [] }, false, 1],
  },
  {
    name: "zod's method as the callback, after the job has used it",
    run() {
      const first = three()
        .map((id) => ({ id }))
        .map(Order.parse);
      Order.safeParse({ id: "x" });
      z.iso.date().parse("2020-01-01");
      return first.filter((row) => Order.safeParse(row).success).count();
    },
    is: 3,
  },
  { name: "zod's error in a task", run: () => inTask(() => Order.parse({ id: 1.5 })), fails: /expected int/ },
  {
    name: "zod's settings",
    async run() {
      const problem = () => z.string().safeParse(1).error.issues[0].message;
      z.config({ customError: () => "no" });
      const during = await inTask(problem);
      z.config({ customError: undefined });
      return [during, (await inTask(problem)) === problem()];
    },
    is: ["no", true],
  },
  {
    name: "a setting that is first given between two transformations",
    async run() {
      const problem = () => z.string().safeParse(1).error.issues[0].message,
        before = three().map(problem);
      z.config({ customError: () => "no" });
      const after = before.map((first) => [first, problem()]);
      z.config({ customError: undefined });
      return (await after.first()).map((message) => message === "no");
    },
    is: [false, true],
  },
  {
    name: "a refinement that changes captured data",
    run() {
      const seen = [];
      const Id = z.number().refine((n) => seen.push(n));
      return three()
        .map((x) => Id.parse(x))
        .collect();
    },
    fails: /`seen`/,
  },
];
