// Run from the repository's root, so that it covers the browser tests and the benchmark too.

import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  {
    files: ["**/*.{ts,tsx}"],
    extends: [js.configs.recommended, typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "react-hooks": hooks },
    rules: {
      ...hooks.configs.recommended.rules,
      eqeqeq: "error",
      "@typescript-eslint/no-non-null-assertion": "error",
    },
  },
  // These mix Node's globals with the page's.
  { files: ["**/*.mjs"], extends: [js.configs.recommended], rules: { "no-undef": "off" } },
);
