import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", ".tools", "hosts/web/dist"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
