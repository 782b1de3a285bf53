"""The read side of `orbcore.store.layout`."""
