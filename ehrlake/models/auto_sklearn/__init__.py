"""The real auto-sklearn, which needs an interpreter and libraries of its own."""

from ehrlake.models.auto_sklearn.bridge import fit_auto_sklearn
from ehrlake.models.auto_sklearn.environment import require_set_up, set_up

__all__ = ["fit_auto_sklearn", "require_set_up", "set_up"]
