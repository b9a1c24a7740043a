"""The public functions, which join the stages. `ehrlake` exports them."""
