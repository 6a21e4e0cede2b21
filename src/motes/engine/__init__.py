"""The simulation: clock, storage, births, motion, contacts, events and checkpoints."""
