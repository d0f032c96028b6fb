// Real packages' settings, state and instances, from end to end.
import { fakerEN as faker } from "@faker-js/faker";
import { Ajv } from "ajv";
import Chance from "chance";
import * as cheerio from "cheerio/slim";
import { Decimal } from "decimal.js";
import { curry, get } from "lodash-es";
import { DateTime, Settings } from "luxon";
import { Partitioner } from "mayfly";
import seedrandom from "seedrandom";
import tdigest from "tdigest";
import { defineCases } from "../support/check-cases.ts";

const month = () => DateTime.utc(2020, 1, 1).toFormat("MMMM");
const shuffled = (rdd) =>
  rdd
    .map((value) => [0, value])
    .groupByKey(2)
    .flatMap(([, values]) => values);

/** Builds an RDD while a setting has another value. */
function withSetting(settings, name, value, build) {
  const was = settings[name];
  settings[name] = value;
  try {
    return build();
  } finally {
    settings[name] = was;
  }
}
const inGerman = (build) => withSetting(Settings, "defaultLocale", "de", build);

function settingCases(sc) {
  const many = () => sc.range(0, 40, 1, 2);
  return [
    {
      name: "a setting that was unset at the first map",
      run() {
        const first = many().map(month);
        return inGerman(() => first.map((seen) => `${seen} ${month()}`))
          .distinct()
          .collect();
      },
      is: ["January Januar"],
    },
    {
      name: "a partitioner keeps its own setting",
      run() {
        class ByLocale extends Partitioner {
          numPartitions = 2;
          getPartition() {
            return month() === "Januar" ? 1 : 0;
          }
        }
        const pairs = many().map((n) => [n, month()]);
        return inGerman(() => pairs.partitionBy(new ByLocale()))
          .mapPartitions((records) => [[...records].filter(([, seen]) => seen === "January").length])
          .collect();
      },
      is: [0, 40],
    },
    {
      name: "a setting is kept over an await",
      run() {
        const later = async () => (await new Promise((resolve) => setTimeout(resolve, 1)), month());
        const first = many().map(later, { concurrency: 4 });
        return inGerman(() => first.map(async (seen) => `${seen} ${await later()}`))
          .distinct()
          .collect();
      },
      is: ["January Januar"],
    },
    {
      name: "a setting is kept in a generator, a key function and a reducer",
      run() {
        const twice = many().flatMap(function* () {
          yield month();
          yield month();
        });
        const pairs = inGerman(() => twice.keyBy((seen) => `${seen} ${month()}`));
        return pairs.reduceByKey(() => month()).collect();
      },
      is: [["January Januar", "January"]],
    },
    {
      name: "a setting reaches a function that only calls a record's method",
      run() {
        const thirds = sc.parallelize([new Decimal(1)]);
        return withSetting(Decimal, "precision", 3, () => thirds.map((one) => one.div(3).toString())).collect();
      },
      is: ["0.333"],
    },
    {
      name: "caches that the job filled between two maps",
      run() {
        const add = curry((a, b) => a + b);
        const first = many().map((n) => add(n)(get({ a: [] }, `a[${n}]`, 0)));
        DateTime.utc(2020).setZone("Asia/Tokyo").toFormat("DDDD");
        const one = add(get({ b: { c: 1 } }, "b.c"));
        return first.map((n) => one(get({ n }, `x${n}.y`, n)) + month().length).sum();
      },
      is: 1100,
    },
  ];
}

function stateCases(sc) {
  const countOf = (makeId) => sc.range(0, 100, 1, 4).map(makeId).distinct().count();
  return [
    {
      name: "a captured Chance",
      run() {
        const chance = new Chance();
        return countOf(() => chance.guid());
      },
      fails: /changed `chance` \(.*cases.ts:\d+\).*mapPartitionsWithIndex/,
    },
    {
      name: "a captured seedrandom",
      run() {
        const random = seedrandom("a");
        return countOf(() => random());
      },
      fails: /changed `random`/,
    },
    { name: "a generator as the callback", run: () => countOf(seedrandom("a")), fails: /changed the function that/ },
    {
      name: "a generator for each partition, after the job has made one",
      run() {
        seedrandom("job")();
        const draws = sc.range(0, 100, 1, 4).mapPartitionsWithIndex((index, records) => {
          const random = seedrandom(`partition ${index}`);
          return Array.from(records, () => random());
        });
        return draws.distinct().count();
      },
      is: 100,
    },
    {
      name: "a t-digest that tasks fill",
      run() {
        const digest = new tdigest.TDigest();
        return sc.range(0, 100, 1, 4).foreach((n) => digest.push(n));
      },
      fails: /changed `digest`.*accumulator/,
    },
    {
      name: "ajv's validators, compiled in the job and in tasks",
      run() {
        const [ajv, schema] = [new Ajv(), { type: "number", maximum: 5 }];
        const isLarge = ajv.compile({ type: "number", minimum: 3 });
        isLarge("no");
        return sc
          .range(0, 9, 1, 2)
          .filter((n) => isLarge(n) && ajv.validate(schema, n))
          .collect();
      },
      is: [3, 4, 5],
    },
    {
      name: "a cheerio document that tasks read",
      run() {
        const $ = cheerio.load("<ul><li>a</li><li>b</li></ul>");
        return sc
          .range(0, 2, 1, 2)
          .map((i) => $("li").eq(i).text() + cheerio.load(`<p>${i}</p>`)("p").text())
          .collect();
      },
      is: ["a0", "b1"],
    },
    {
      name: "a faker that the job seeded",
      run: () => (faker.seed(1), countOf(() => faker.string.uuid())),
      fails: /changed `faker` .*@faker-js\/faker.*seed it in tasks/,
    },
    {
      name: "a faker that each record seeds",
      run: () => (faker.seed(1), faker.number.int(), countOf((n) => (faker.seed(n % 50), faker.string.uuid()))),
      is: 50,
    },
  ];
}

function recordCases(sc) {
  const three = () => sc.parallelize([1, 2, 3], 2);
  const day = (n) => DateTime.fromObject({ year: 2020, month: 1, day: n }, { zone: "Asia/Tokyo" });
  return [
    {
      name: "decimals through a reduction",
      run: () =>
        three()
          .map((n) => ["k", new Decimal(n).div(10)])
          .reduceByKey((a, b) => a.plus(b))
          .collect(),
      is: [["k", new Decimal("0.6")]],
    },
    {
      name: "decimals of a cloned class",
      async run() {
        const Short = Decimal.clone({ precision: 2 });
        const [first] = await shuffled(three().map((n) => new Short(n))).collect();
        return [first.div(3).toString(), first.constructor === Short];
      },
      is: ["0.33", true],
    },
    {
      name: "Luxon's dates through a shuffle and a cache",
      async run() {
        const days = shuffled(three().map(day)).cache();
        await days.count();
        return (await days.map((it) => it.plus({ days: 1 })).collect()).map((it, i) => it.equals(day(i + 2)));
      },
      is: [true, true, true],
    },
    {
      name: "Luxon's dates in a broadcast, where they fill their caches",
      run() {
        const days = sc.broadcast([day(5), day(6)]);
        return sc
          .range(0, 2, 1, 2)
          .map((i) => days.value[i].weekNumber)
          .collect();
      },
      is: [1, 2],
    },
    {
      name: "t-digests made in tasks",
      async run() {
        const digests = sc.range(1, 6, 1, 1).mapPartitions((numbers) => {
          const digest = new tdigest.TDigest();
          digest.push([...numbers]);
          return [digest];
        });
        return (await digests.first()).percentile(0.5);
      },
      is: 3,
    },
    {
      name: "a package's instance as a key",
      run: () =>
        three()
          .map((n) => new Decimal(n))
          .distinct()
          .count(),
      fails: /an instance of Decimal\. Keys are/,
    },
    {
      name: "a package's instance as a sort key",
      run: () => three().sortBy(day).collect(),
      fails: /an instance of DateTime\. Keys are/,
    },
  ];
}

export default defineCases((sc) => [settingCases, recordCases, stateCases].flatMap((cases) => cases(sc)));
