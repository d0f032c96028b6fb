// A result full of objects that have a `toJSON` method.
import Decimal from "decimal.js";
import { DateTime } from "luxon";
import { defineJob } from "mayfly";

class Money {
  #cents;
  constructor(cents) {
    this.#cents = cents;
  }
  toJSON(key) {
    return { key, cents: this.#cents };
  }
}

class Order {
  total = new Decimal("0.1").plus("0.2");
}

class Refusal extends Error {
  toJSON = () => "refused";
}

const link = () => new URL("https://example.com/a?b=1");

export default defineJob(() => ({
  day: DateTime.fromISO("2027-01-02T03:04:05", { zone: "Asia/Tokyo" }),
  price: new Money(5n),
  orders: [new Order()],
  byLink: new Map([[link(), new Set([new Decimal(7), new Date(0)])]]),
  twins: new Set([link(), link()]),
  literal: { secret: 1, toJSON: () => "hidden" },
  error: new Refusal(),
}));
