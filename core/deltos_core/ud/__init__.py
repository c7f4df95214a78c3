"""Rule-based conversion of AGDT trees to Universal Dependencies, in UD Perseus' conventions."""
