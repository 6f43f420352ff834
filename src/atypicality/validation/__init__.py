"""Error rates and likelihood-ratio checks on a population."""
