// The process's own streams and exit, kept from before a job can reach them.
import { styleText } from "node:util";

const { stdout, stderr } = process;
const writeOut = stdout.write.bind(stdout);
const writeErr = stderr.write.bind(stderr);
const endProcess = process.exit.bind(process);

// A write's callback hears of its failure. Losing standard error is no reason to stop a run.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

export const isInteractive = stderr.isTTY && process.env.TERM !== "dumb";

/** Writes to standard output, and resolves once all has been taken, or the reader has left, as `head` does. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    writeOut(text, (error) =>
      !error || (error as NodeJS.ErrnoException).code === "EPIPE" ? resolve() : reject(error),
    );
  });
}

/** Writes to standard error. */
export const tell = (text: string): void => void writeErr(text);

/** Colours text that is meant for standard error. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return isInteractive && stderr.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** Ends the process once its output is flushed, whatever timers and sockets the job has left open. */
export async function exit(code: number): Promise<never> {
  await Promise.all([writeOut, writeErr].map((write) => new Promise((resolve) => write("", resolve))));
  return endProcess(code);
}
