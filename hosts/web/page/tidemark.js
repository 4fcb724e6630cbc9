export { createViewer } from "./viewer.js";
