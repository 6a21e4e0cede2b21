"""One module per format that motes imports or writes."""
