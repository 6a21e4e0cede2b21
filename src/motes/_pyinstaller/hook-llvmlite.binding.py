"""Its viewer of control flow graphs would bring IPython into every game."""

excludedimports = ["IPython"]
