"""The numbered escapes of Beta Code, from sections 2 and 3 of the TLG Beta Code Manual (2016)."""

from deltos_core.text import greek


def _number_characters(prefix: str, runs: dict[int, str]) -> dict[str, str]:
    """Map `prefix` and a number to a character. A run's characters have consecutive numbers."""
    return {
        f"{prefix}{number or ''}": character
        for first_number, characters in runs.items()
        for number, character in enumerate(characters, first_number)
    }


_PUNCTUATION = {
    0: "†?*/!|=+%&:•*‡§\u02c8¦‖'–",
    20: "\u0301\u0300\u0302\u0308\u0342\u0327\u0304\u0306\u0308\u0324",
    30: "\u1fbf\u1ffe´`\u1fc0\u1fce\u1fde\u1fdd\u1fdf¨⏑–⏕×⏒⏓⏔",
    91: "\u0485\u0486\u1dc0\u0307\u1dc1\u035c\u0308",
    100: ";#’\\^",
    106: "≌~±·○",
    127: "\u032f\u0302†\u0307",
    132: "\u0385\u1fcd\u1fcf",
    146: "·\u030a\u030c\u0328|-",
    154: "∴∵",
    158: "⁂×-÷\u0338¶",
    177: "\u0313\u0314\u0323",
}
_SYMBOLS = {
    0: "\u0374ϟϛϙϟϡ⸏․⸐\u0301ϽϿ—※⸖>Ͼ/<\u0300𐅵𐅵͵ϙ",
    26: "⸏",
    29: "·",
    51: "·⁚⁝",
    55: "⁙",
    70: ".·˙⁚⁝.",
    150: "∞",
    200: "♃□♏♍♀♐♄☉☿☾♂♑♌♈♎♊♋♓♒♉☍☽☌",
    310: "⸎",
    322: "☧",
    505: "⸏⸔⸕",
    523: "⸓",
    532: "⸒",
    544: "⁘",
}
_BRACKET_PAIRS = {
    **{"": "[]", "1": "()", "2": "⟨⟩", "3": "{}", "4": "⟦⟧", "5": "⌊⌋", "6": "⌈⌉", "7": "⌈⌋"},
    **{"8": "⌊⌉", "10": "[]", "11": "()", "12": "→←", "13": "[]", "16": "⟦⟧", "18": "⟨⟩"},
    **{"50": "{}", "51": "⟦⟧", "70": "⸂⸃", "71": "⸄⸅", "72": "⸉⸊", "73": "⸋⸌"},
    **{"80": "⸌⸍", "81": "⸌⸍", "82": "⸠⸡", "83": "⸡⸠", "84": "⸦⸧"},
    **dict.fromkeys(("30", "31", "32", "33", "34", "53", "85"), "()"),
}
_OTHER_BRACKETS = "⌊⌋"  # These may stand within a word, and mark no letter as restored.
_CHARACTERS = _number_characters("%", _PUNCTUATION) | _number_characters("#", _SYMBOLS)
_TITLE_END = "}1"


def convert_escape(code: str) -> str:
    """Return the text for `code`, such as %5 or *#2. A symbol without a character stays a code."""
    kind, number = code[0], code[1:]
    if kind == "*":
        symbol = convert_escape(number)
        return symbol.upper() if greek.is_greek(symbol) else symbol
    if kind in "%#":
        return _CHARACTERS.get(code, code)
    if kind in "[]":
        return _BRACKET_PAIRS.get(number, _OTHER_BRACKETS)[kind == "]"]
    if kind in "{}":  # A title, a marginal note or the like, whose words are text.
        return "\n\n" if code == _TITLE_END else " "
    return {'"': '"', "^": " "}.get(kind, "")  # The rest is formatting.
