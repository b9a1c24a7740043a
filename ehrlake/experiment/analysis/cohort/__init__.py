"""The tables that describe a cohort, and need no model."""
