"""The JSON writers and the OpenAPI response schemas have the same fields."""

import json

import jsonschema
import pytest
from pydantic import TypeAdapter

from deltos.web import schemas
from deltos_core.document import Alternative, Confidence, TokenSource
from deltos_core.documentary import Candidate, Gap, Restoration
from deltos_core.senses.usages import Usages
from support.format_samples import CORRECTED_CONLLU, read_document


def test_document_json_has_exactly_the_fields_of_its_schema():
    document = read_document(CORRECTED_CONLLU, "conllu")
    token = document.tokens[0]
    token.citation, token.restored, token.uncertain = "1.1", (0,), (0,)
    token.value, token.homograph, token.source = 4, 1, TokenSource(deps="0:root")
    token.speaker, token.is_speaker_label = "Ἴων", True
    token.entity, token.pleiades_id = "LOC", 1
    token.confidence, token.alternatives = Confidence(0.5, 0.5, 0.5), (Alternative("δέ", 0.5),)
    schema, actual = TypeAdapter(schemas.Document).json_schema(), json.loads(document.to_json())
    jsonschema.validate(actual, schema)
    (sentence,) = actual["sentences"]
    assert actual.keys() == schema["properties"].keys()
    assert sentence.keys() == schema["$defs"]["Sentence"]["properties"].keys()
    assert sentence["tokens"][0].keys() == schema["$defs"]["Token"]["properties"].keys()
    sentence["tokens"][0]["undeclared"] = 1
    with pytest.raises(jsonschema.ValidationError, match="undeclared"):
        jsonschema.validate(actual, schema)


def test_restoration_json_has_exactly_the_fields_of_its_schema():
    restoration = Restoration("βο[...]", [Gap(2, 7, [Candidate("υλη", 0.9, "υλῇ", "βο[υλῇ]")])])
    schema, actual = (
        TypeAdapter(schemas.Restoration).json_schema(),
        json.loads(restoration.to_json()),
    )
    jsonschema.validate(actual, schema)
    assert actual.keys() == schema["properties"].keys()


def test_usages_json_has_exactly_the_fields_of_its_schema(local_client):
    fit = local_client.senses("κόσμος")
    usages = Usages(fit, local_client.disambiguate(fit, "ὁ κόσμος ἐξ οὐρανοῦ"))
    schema, actual = TypeAdapter(schemas.Usages).json_schema(), json.loads(usages.to_json())
    jsonschema.validate(actual, schema)
    assert actual["usages"][0].keys() == schema["$defs"]["Usage"]["properties"].keys()
