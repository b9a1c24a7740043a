"""Files and frames as a header and blocks of rows, before any type is applied."""
