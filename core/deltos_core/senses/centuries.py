"""Century indices. Century 0 is 1 to 100 CE, and century -1 is 100 to 1 BCE."""


def get_century(year: int) -> int:
    """Return the century index of `year`, which is negative for BCE."""
    return (year - 1) // 100 if year > 0 else year // 100


def format_century(century_index: int) -> str:
    """Format a century index as a label, such as "4th c. BCE"."""
    ordinal = century_index + 1 if century_index >= 0 else -century_index
    suffix = "th" if 4 <= ordinal <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(ordinal % 10, "th")
    return f"{ordinal}{suffix} c. {'CE' if century_index >= 0 else 'BCE'}"
