"""`python -m ehrlake`."""

from ehrlake.cli import main

if __name__ == "__main__":
    main()
