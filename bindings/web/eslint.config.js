import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  {
    files: ["src/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ["example/**", "test/**"], languageOptions: { globals: { ...globals.browser, ...globals.audioWorklet } } },
  { files: ["test/**"], languageOptions: { globals: globals.node } },
);
