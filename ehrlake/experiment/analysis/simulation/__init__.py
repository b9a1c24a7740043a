"""The tables of the runs that degrade records, summarised over replicates."""
