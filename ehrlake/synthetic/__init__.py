"""Made-up records with a known truth."""

from ehrlake.synthetic.records import synthesise

__all__ = ["synthesise"]
