declare const MAYFLY_BUILD: string | undefined;

/**
 * The package's version and a hash of the engine's source, which the build fills in. Task descriptions and
 * journals have no stable format, so a command line, a stack and a journal work together only if this is the same.
 */
export const VERSION = typeof MAYFLY_BUILD === "string" ? MAYFLY_BUILD : "unbuilt";
