"""The displays of a notebook. They take the page's own text colour, so any theme suits them."""
