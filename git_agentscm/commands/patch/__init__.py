"""List, create, edit and arrange the series' patches."""
