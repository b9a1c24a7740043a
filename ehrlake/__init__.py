"""How much missing health records hurt a prediction model, whom they hurt, and what repairs it."""

__version__ = "0.1.0"
