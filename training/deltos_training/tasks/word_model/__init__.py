"""The word model, which segments unspaced text and respells old Attic."""
