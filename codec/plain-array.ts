/** Up to this length, V8 has the names of the indexes at hand, and lists them faster than the values. */
const SHORT_ARRAY = 256;

/** Whether a value is an array with as many properties as items. A regex match, for one, has named ones too. */
export function isPlainArray(value: object): value is unknown[] {
  if (!Array.isArray(value)) return false;
  // Reading the length first tells V8 the array's shape, and it then knows the prototype without a call.
  const { length } = value;
  if (Object.getPrototypeOf(value) !== Array.prototype) return false;
  return (length <= SHORT_ARRAY ? Object.keys(value) : Object.values(value)).length === length;
}
