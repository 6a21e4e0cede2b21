"""Forces between particles."""
