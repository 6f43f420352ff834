"""The dissertation's tables and figures, and the planning of a study."""
