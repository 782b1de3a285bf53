"""From what was typed to what is scored. Read `interpret` first, and then `plan`.

`syntax` parses a query into a `tree`, and `pasted`, `traces` and `fields` tell operators from text.
`analysis` finds its terms, `variants` and `alternatives` add other spellings and wordings,
`clauses` weighs them, and `plan` puts it all together.
"""
