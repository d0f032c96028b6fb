import { scaled } from "../settings.ts";
import { type DataSet, times, writerFor } from "./data-set.ts";
import { Random } from "./random.ts";

/** About 780 MB at scale 1. */
export const STANDARD_DATA: DataSet = {
  name: "standard",
  write(folder, scale) {
    const random = new Random(1);
    const write = writerFor(folder, scale);

    const words = times(200_000, (i) => random.letters(2 + random.below(i < 200 ? 4 : 9)) + (i % 97 === 96 ? "é" : ""));
    write("text.txt", 3_500_000, () => random.sentence(words));

    const fillers = times(4096, () => random.letters(26));
    const filler = (): string => fillers[random.below(fillers.length)];
    write(
      "records.txt",
      2_000_000,
      (i) => random.letters(10) + String(i).padStart(11, "0") + times(3, filler).join(""),
    );

    const pages = 500_000;
    const url = (page: number): string => `https://example.org/${words[page % words.length]}/${page}`;
    write("pages.csv", pages, (page) => `${url(page)},${random.below(1000)}`);

    const countries = times(60, () => random.letters(3).toUpperCase());
    const days = times(365, (day) => new Date(Date.UTC(2025, 0, 1 + day)).toISOString().slice(0, 10));
    write("visits.csv", 3_000_000, () => {
      const address = `10.${random.below(16)}.${random.below(256)}.${random.below(256)}`;
      const day = days[random.below(days.length)];
      const page = random.popular(scaled(pages, scale));
      return `${address},${url(page)},${day},${random.below(10_000)},${countries[random.zipf(countries.length)]}`;
    });

    const vertices = scaled(300_000, scale);
    write("edges.txt", 3_000_000, () => `${random.below(vertices)} ${random.popular(vertices)}`);

    const centres = times(16, () => times(8, () => random.fraction() * 100));
    const near = (x: number): string => (x + random.fraction() * 20).toFixed(3);
    write("points.txt", 1_500_000, () => centres[random.below(centres.length)].map(near).join(" "));
  },
};
