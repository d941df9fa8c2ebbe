"""Reports that work offline, and slides."""
