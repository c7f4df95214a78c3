import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.formats import betacode
from support.texts import format_tokenized


def convert_text(code):
    return "".join(betacode.convert_lines(code.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("met) e)mou= d) h)=n", "μετ’ ἐμοῦ δ’ ἦν"),
        ("i(/n) h)=| o(/s) e)/xei", "ἵν’ ᾖ ὅσ’ ἔχει"),
        ("muri/) e)/xei h/) ou)/", "μυρί’ ἔχει ἤ οὔ"),
        ("u(p)au)tou=", "ὑπ’αὐτοῦ"),
        ("(kat) e)me/) ou) (ti/ ga/r) ei)", "(κατ’ ἐμέ) οὐ (τί γάρ) εἰ"),
        ("(ou) kalo\\s\nh)=n) e)gw/", "(οὐ καλὸς\nἦν) ἐγώ"),
        ("(ou(/tws) e)/fh", "(οὕτως) ἔφη"),
    ],
)
def test_betacode_reads_final_parenthesis(code, text):
    assert convert_text(code) == text


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("ti/%1 a%5b %13 %17", "τί? α|β ‡ ‖"),
        ("#10 *#2 #2# #22a #13 #1337", "Ͻ Ϛ ϛ\u0374 ͵α ※ #1337"),
        ("<20LO/GOS>20 <10KAI\\>10", "λόγος καὶ"),
        ("[5lo/]5gos [6a)/n]6 [70te]70 [12]", "⌊λό⌋γος ⌈ἄν⌉ ⸂τε⸃ [12]"),
        ("[1`12]1 @1pa=s^16tis", "(12) πᾶς τις"),
        ("&quid%1 [1sic]1$ nai/", "quid? (sic) ναί"),
        ("pros<20qe/>20sis", "προσθέσις"),
        ("{*S*W.} TI/; {TE}", "ΣΩ. τί; {τε}"),
        ("<QS> <qs> <te>", "θ̅ς̅ θ̅ς̅ <τε>"),
    ],
)
def test_betacode_converts_numbered_escapes(code, text):
    assert convert_text(code) == text


def test_betacode_escapes_divide_no_word():
    text = convert_text("{1*BI/OS}1 O( S%15OFO\\S NI/%26KH|")
    assert format_tokenized(text) == "Βίος | ὁ σοφὸς νίκῃ"


@given(st.text('as)(/*#%[]{}<>&$@^"`125 \n', max_size=20))
@settings(max_examples=200, derandomize=True)
def test_betacode_keeps_every_letter(code):
    letter_count = sum(map(str.isalpha, code))
    assert sum(map(str.isalpha, convert_text(code))) >= letter_count
