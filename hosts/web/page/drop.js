// Files that are dragged onto an element.

/** Every file of a drop, those in folders too, by its path. @param {DataTransfer} dropped */
async function droppedFiles(dropped) {
  /** @type {Map<string, Blob>} */
  const files = new Map();
  /** @param {FileSystemEntry} entry */
  async function walk(entry) {
    if (entry.isFile) {
      const file = new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
      return void files.set(entry.fullPath.slice(1), await file);
    }
    // Each read gives some of the entries.
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
      await Promise.all(some.map(walk));
    }
  }
  const items = [...dropped.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file && files.set(file.name, file);
  });
  await Promise.all(items);
  return files;
}

/** The element has the class "dropping" while files are over it. A drag of anything else is left alone.
 * @param {HTMLElement} element @param {(files: Promise<Map<string, Blob>>) => void} onDrop */
export function acceptDrops(element, onDrop, isEnabled = () => true) {
  // The pointer enters one child before it leaves another.
  let depth = 0;
  /** @param {DragEvent} event */
  function follow(event) {
    if (!isEnabled() || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "dragenter") depth++;
    if (event.type === "dragleave") depth = Math.max(depth - 1, 0);
    if (event.type === "drop") depth = 0;
    element.classList.toggle("dropping", depth > 0);
    if (event.type === "drop") onDrop(droppedFiles(event.dataTransfer));
  }
  element.ondragenter = element.ondragover = element.ondragleave = element.ondrop = follow;
}
