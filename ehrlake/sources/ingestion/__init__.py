"""Recognised tables into a lake. `ingest.py` has the steps in order."""
