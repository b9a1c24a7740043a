"""The tables of the runs that remove nothing, with bootstrap intervals."""
