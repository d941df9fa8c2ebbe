"""Charts, words and the live scene, from an Evaluation alone."""
