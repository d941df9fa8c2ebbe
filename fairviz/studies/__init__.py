"""The studies of Wang, Zhang and Wong's paper, computed by fairviz."""
