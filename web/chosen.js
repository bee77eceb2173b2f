// What the user has picked or dropped, as a list of `{ path, file }`.

export function picked(list) {
  return [...list].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a folder's entries in batches, and then an empty one.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length > 0; ) {
    for (const child of batch) if (!child.name.startsWith(".")) found.push(...(await filesUnder(child)));
  }
  return found;
}

/** The files of a drop, with all those in its folders. A browser gives them only while the event is being handled. */
export async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return picked([item.getAsFile()]);
    const inside = await filesUnder(entry);
    if (inside.length === 0) throw new Error(`${entry.name}: the folder is empty`);
    return inside;
  });
  return (await Promise.all(found)).flat();
}
