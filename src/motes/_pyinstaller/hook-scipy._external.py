"""From SciPy 1.18, its support for Dask's arrays is here and not in `scipy._lib`."""

excludedimports = ["dask", "pytest"]
