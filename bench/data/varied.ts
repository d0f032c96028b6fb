import { scaled } from "../settings.ts";
import { type DataSet, times, writerFor } from "./data-set.ts";
import { Random } from "./random.ts";

const PREFIX = "https://storage.example.org/archive/production/eu-north-1/customer-uploads/scanned-documents/2025";

/** The first code point and the size of Cyrillic, Greek, Devanagari, Chinese and emoji alphabets. */
const ALPHABETS = [
  [0x430, 32],
  [0x3b1, 25],
  [0x915, 37],
  [0x4e00, 3000],
  [0x1f600, 64],
] as const;

/** About 400 MB at scale 1. */
export const VARIED_DATA: DataSet = {
  name: "varied",
  write(folder, scale) {
    const random = new Random(2);
    const write = writerFor(folder, scale);

    write("downloads.txt", 1_500_000, () => {
      const document = random.popular(scaled(1_000_000, scale));
      return `${PREFIX}/batch-${document % 500}/page-${document}.pdf`;
    });

    write("latencies.csv", 6_000_000, () => {
      const customer = random.fraction() < 0.5 ? 0 : random.zipf(100_000);
      return `customer-${customer},${random.below(1000) + random.zipf(100_000)}`;
    });

    const words = times(200_000, (i) => {
      const [first, size] = ALPHABETS[i % ALPHABETS.length];
      return random.letters(2 + random.below(5), first, size);
    });
    write("world.txt", 1_000_000, () => random.sentence(words));
  },
};
