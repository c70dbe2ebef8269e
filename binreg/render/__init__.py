"""Results and labels to tables, figures and reports. Never imports stats."""
