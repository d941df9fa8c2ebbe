"""Routes to the least costly curves. ``path.Path`` is the way in; docs/solvers.md lists them."""
