"""Playing an effect in real time while it is edited: what the window and the studio share."""
