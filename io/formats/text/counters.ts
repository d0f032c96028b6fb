/** How the run's summary names the lines that are no records. */
export const PASSED_OVER = {
  blank: "blank lines passed over",
  comment: "comment lines passed over",
  top: "top lines passed over",
  units: "rows of units passed over",
  total: "total rows passed over",
};

export type Counts = Record<string, number>;
