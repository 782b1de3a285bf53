"""The read side of `store.layout`."""
