"""An evaluation as a list of seeded tasks, the runner that maps them, and their analysis."""
