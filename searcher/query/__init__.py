"""From what was typed to what is scored: `syntax` parses, `analysis` finds terms, `plan` weighs."""
