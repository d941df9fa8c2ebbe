"""Routes to the least costly curves. ``path.Path`` chooses among them."""
