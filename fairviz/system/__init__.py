"""Progress reports and safe writing of files."""
