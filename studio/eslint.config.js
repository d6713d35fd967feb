import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Names stay text: build elements with `h`.",
}));

export default defineConfig(
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }] },
  },
  { files: ["page/**"], rules: { "no-restricted-properties": ["error", ...markup] } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
);
