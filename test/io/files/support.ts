import { createStore } from "../../../io/stores/create-store.ts";
import { all } from "../stores/contract.ts";
import { scratchFolders } from "../stores/scratch.ts";

export const disk = createStore({ localPaths: true });
export const newFolder = scratchFolders();

/** A folder of files, each of which holds its own name. */
export async function folderOf(...names) {
  const folder = newFolder();
  for (const name of names) await disk.put(`${folder}/${name}`, Buffer.from(name));
  return folder;
}

export const namesIn = async (folder) =>
  (await all(disk.list(folder, { recursive: true }))).map(({ uri }) => uri.slice(folder.length + 1));
