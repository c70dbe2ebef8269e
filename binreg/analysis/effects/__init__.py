"""Effects: predictions, slopes and contrasts of a fit, with their uncertainty."""
