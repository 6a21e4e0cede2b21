"""SciPy imports these only to serve a program that has imported them itself."""

excludedimports = ["dask", "pytest"]
