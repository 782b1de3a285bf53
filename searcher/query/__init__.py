"""From what was typed to what is scored: `syntax` parses it into a `tree`, `analysis` finds terms,
`clauses` weighs them, and `plan` puts it all together."""
