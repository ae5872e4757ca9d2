"""SQL text. It is parsed with sqlglot, and printed anew only if a rule matched."""
