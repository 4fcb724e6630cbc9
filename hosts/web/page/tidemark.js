export { TidemarkViewer } from "./element.js";
export { createViewer } from "./viewer.js";
