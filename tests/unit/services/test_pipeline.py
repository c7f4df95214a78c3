import pytest

from deltos_core.annotation_options import AnnotationOptions
from deltos_services.pipeline import LemmatizeStage, ParseStage, plan_stages


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (AnnotationOptions("tokenize"), []),
        (AnnotationOptions("parse", probabilities=True), [ParseStage(True)]),
        (AnnotationOptions("lemmatize", alternatives=3), [LemmatizeStage(3)]),
        (AnnotationOptions("annotate"), [ParseStage(False), LemmatizeStage(0)]),
        (AnnotationOptions("annotate", probabilities=True), [ParseStage(True), LemmatizeStage(10)]),
    ],
)
def test_plan_stages_follows_options(options, expected):
    assert plan_stages(options) == expected
