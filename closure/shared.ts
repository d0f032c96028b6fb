const valuesByName = new Map<string, unknown>();
const namesByValue = new Map<unknown, string>();

/**
 * Registers parts of Mayfly that its own operators' closures use. Tasks load the same modules, so these travel by
 * name and are not copied. Call it at a module's top level.
 */
export function shareWithTasks(values: Record<string, object>): void {
  for (const [name, value] of Object.entries(values)) {
    if (valuesByName.has(name)) throw new Error(`Two shared values are named ${name}`);
    valuesByName.set(name, value);
    namesByValue.set(value, name);
  }
}

export const sharedName = (value: unknown): string | undefined => namesByValue.get(value);

export const sharedValue = (name: string): unknown => valuesByName.get(name);
