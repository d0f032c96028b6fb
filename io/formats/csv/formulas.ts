const APOSTROPHE = 39;
/** Apostrophes that are there already count, so that taking one off always gives back what was saved. */
const LEAD = /^'*\s*([=+@-])/;
const NAME_AND_BRACKET = String.raw`\p{L}[\d._]*\s*\(`;
const MAY_CALL = new RegExp(String.raw`${NAME_AND_BRACKET}|\|[^|]*!`, "u");

/** What tells a call from a remark in brackets, or from a bar and an exclamation. */
const CALLS = [
  // A name that touches its bracket, where an operand belongs: -2*SUM(
  /[-+@=*/^&<>(]\s*[\p{L}_][\p{L}\d._]*\(/u,
  // A name in capitals that touches its operator: +SQRT (4
  /[-+@=*/^&<>(][A-Z][A-Z\d.]+\s+\(/,
  // A bracket that is empty, or starts with a string, an array, a reference or another call, or holds a list of numbers.
  new RegExp(
    String.raw`${NAME_AND_BRACKET}[-+@(\s]*(?:[)"'{[]|\$?[a-z]{1,3}(?:\$?\d+\s*[^\s\p{L}\d]|:\$?[a-z]{1,3}\s*[),;])|\p{L}[\p{L}\d._]*\s*\(|[\d.]+\s*[,;+*&^=<>][\d\s.,;+*/&^=<>-]*["()])`,
    "iu",
  ),
  // DDE: cmd|'topic'!item
  /\|\s*['"]|\|[^|!]*![\w'"$]/,
];

/** Text that loses a leading apostrophe when it is read. It is wider than what a spreadsheet runs, as saved files need. */
function resemblesFormula(text: string): boolean {
  const lead = LEAD.exec(text)?.[1];
  return lead !== undefined && (lead === "=" || MAY_CALL.test(text));
}

/** Makes a spreadsheet show text that it would otherwise run. Prose such as "- buy milk (2 litres)" stays as it is. */
export function defuse(text: string): string {
  if (!resemblesFormula(text)) return text;
  return /^'|^\s*=/.test(text) || CALLS.some((call) => call.test(text)) ? `'${text}` : text;
}

/** Undoes `defuse`. */
export function restore(text: string): string {
  return text.charCodeAt(0) === APOSTROPHE && resemblesFormula(text) ? text.slice(1) : text;
}
