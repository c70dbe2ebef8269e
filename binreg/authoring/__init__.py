"""Help with writing specs: checking them, starting them, and describing their keys."""
