"""The graphs that pick and settle contacts."""
