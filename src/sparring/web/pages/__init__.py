"""One file for each page, each with a `router`."""
