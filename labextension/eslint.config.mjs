import js from "@eslint/js";
import typescript from "typescript-eslint";

// Cards come from untrusted notebooks, so nothing here may turn a string into markup.
const markup = "/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/";

export default typescript.config(js.configs.recommended, typescript.configs.strict, {
  rules: {
    eqeqeq: ["error", "always", { null: "ignore" }],
    "no-restricted-syntax": [
      "error",
      { selector: `:matches(Identifier, JSXIdentifier)[name=${markup}]`, message: "Write text nodes only." },
    ],
  },
});
