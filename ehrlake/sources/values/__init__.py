"""Cells as numbers, ids and times: the exact value or a fault."""
