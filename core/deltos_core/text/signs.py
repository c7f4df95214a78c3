"""Critical signs, word dividers and symbols: tokens that are outside a sentence's syntax."""

from itertools import chain

CRITICAL_SIGNS = "⸀⸁⸂⸃⸄⸅⸆⸇⸈⸉⸊⸋⸌⸍"
"""The signs that refer to the apparatus of the Greek New Testament, U+2E00 to U+2E0D."""
VARIANT_NUMBERS = "123456789¹²³⁴"
"""These follow a critical sign to distinguish the variants of one verse."""
WORD_INTERNAL_SIGNS = CRITICAL_SIGNS + "¦‖"
INTERPUNCT = "\u2e33"
"""The form of a raised dot or a colon that divides words, and ends no sentence."""
CONTEXTUAL_FORMS = frozenset((INTERPUNCT, "‘", "’", '"'))
"""The forms of punctuation that the tokenizer derives from context, and not from the surface."""
CLOSING_SIGNS = frozenset("⸃⸅⸊⸍⟧〛⌋⌉⸣⸥")

_SYMBOL_RANGES = (
    range(0x2055, 0x205F),  # The dot punctuation of inscriptions.
    range(0x2190, 0x2400),  # Arrows, and mathematical, technical and metrical symbols.
    range(0x25A0, 0x2768),  # Shapes, crosses, leaves and planets.
    range(0x2E00, 0x2E3A),  # Critical signs, paragraphoi, coronides and half brackets.
)
# Letters, the angle of geometry, raised dots, a dash and angle brackets within those ranges.
_EXCEPTIONS = "∆∏∑∠∙⋅⸱−\u2329\u232a"
SIGN_FORMS = frozenset(
    chain(
        (chr(code_point) for code_points in _SYMBOL_RANGES for code_point in code_points),
        "*+=|¦‖§¶‡※⁂⁑°×¯˘˸⟦⟧〚〛ϽϾϿ\u2ce8\u2ce9",
        (sign + number for sign in CRITICAL_SIGNS + "°" for number in VARIANT_NUMBERS),
    )
).difference(_EXCEPTIONS)
