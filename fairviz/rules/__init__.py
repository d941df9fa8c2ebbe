"""From calibration rows and options to a rule that can be applied, saved and queried."""
