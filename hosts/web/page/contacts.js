// The contact solver is a module of its own, fetched when a scene first has a floating body.
import { addresses, fetchModule, importBindings } from "./module.js";
import init, { solve } from "./tidemark_contacts.js";

let isLoaded = false;

export async function loadContacts() {
  if (isLoaded) return;
  await init({ module_or_path: await fetchModule(addresses.contacts) });
  (await importBindings()).install_contacts(solve);
  isLoaded = true;
}
