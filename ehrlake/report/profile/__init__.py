"""The profile of a lake, for the terminal and as a page."""

from ehrlake.report.profile.page import protected_profile, write_profile

__all__ = ["protected_profile", "write_profile"]
