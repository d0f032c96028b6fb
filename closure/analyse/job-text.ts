import { type Bundle, type Position, positionIn } from "../bundle-format.ts";
import type { FunctionSource } from "./function-source.ts";

/** Whose code a function is, and where in the job's script it starts. */
export interface Origin {
  readonly author: "user" | "library";
  readonly at: Position;
  /** The same text is also found elsewhere. */
  readonly isAmbiguous: boolean;
}

/** Finds functions in a bundle by their text, which is much cheaper than asking the inspector. */
export class JobText {
  private readonly bundle: Bundle;
  private readonly origins = new Map<string, Origin | undefined>();
  private script: string | undefined;
  private lineStarts: number[] | undefined;

  constructor(bundle: Bundle) {
    this.bundle = bundle;
  }

  find(text: string): Origin | undefined {
    if (!this.origins.has(text)) this.origins.set(text, this.search(text));
    return this.origins.get(text);
  }

  /** Picks among equal texts by where V8 says that the parameters are. */
  confirm(text: string, { parametersAt }: FunctionSource, position: Position): Origin | undefined {
    const { job, libraries, lineCount } = this.bundle;
    const script = (this.script ??= `${libraries}\n${job}`);
    this.lineStarts ??= [0, ...Array.from(script.matchAll(/\n/g), (match) => match.index + 1)];
    const start = this.lineStarts[position.line] + position.column - parametersAt;
    if (!script.startsWith(text, start)) return undefined;
    let { line } = position;
    while (this.lineStarts[line] > start) line--;
    const at = { line, column: start - this.lineStarts[line] };
    return { author: line < lineCount ? "library" : "user", at, isAmbiguous: false };
  }

  private search(text: string): Origin | undefined {
    const { job, libraries, lineCount } = this.bundle;
    const [inJob, inLibraries] = [job.indexOf(text), libraries.indexOf(text)];
    if (inJob < 0)
      return inLibraries < 0
        ? undefined
        : { author: "library", at: positionIn(libraries, inLibraries), isAmbiguous: false };
    const at = positionIn(job, inJob, { line: lineCount, column: 0 });
    return { author: "user", at, isAmbiguous: inLibraries >= 0 || job.includes(text, inJob + 1) };
  }
}
