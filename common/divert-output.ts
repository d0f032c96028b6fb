/** From now on, `show` gets all that other code writes to standard output or standard error. */
export function divertOutput(show: (text: string) => void): void {
  const decoder = new TextDecoder();
  process.stdout.write = process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    show(typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true }));
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
}
