"""Its plotting helpers would bring Matplotlib and Tk into every game."""

excludedimports = ["matplotlib"]
