// The script of every worker. Its first message gives it a role.
import { direct } from "./director.js";
import { load } from "./loader.js";
import { addresses, importBindings } from "./module.js";

/** @param {MessageEvent<import("./messages.js").Role>} message */
onmessage = async ({ data }) => {
  Object.assign(addresses, data.addresses);
  if (data.role === "director") return direct(data);
  try {
    const bindings = await importBindings();
    bindings.initSync({ module: data.module, memory: data.memory });
    postMessage("ready");
    if (data.role === "loader") load(bindings);
    else bindings.help();
  } catch (error) {
    reportError(error);
  }
};
