"""The dissertation's tables and figures, rerun, and the planning of new designs."""
