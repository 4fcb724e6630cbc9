// The contact solver is a module of its own, fetched when a scene first has a floating body.
import { importBindings } from "./module.js";
import init, { solve } from "./tidemark_contacts.js";

let isLoaded = false;

export async function loadContacts() {
  if (isLoaded) return;
  const response = await fetch(new URL("codecs/contacts.wasm", import.meta.url));
  if (!response.ok)
    throw new Error(`floating bodies need codecs/contacts.wasm, and the server answers ${response.status}`);
  await init({ module_or_path: await response.arrayBuffer() });
  (await importBindings()).install_contacts(solve);
  isLoaded = true;
}
