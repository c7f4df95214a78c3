"""The result of disambiguation, for output: a lemma's usages with the fit that classified them."""

import json
from typing import NamedTuple

from deltos_core import serialization
from deltos_core.senses.fit import SenseFit, Usage


class Usages(NamedTuple):
    fit: SenseFit
    usages: list[Usage]

    def to_json(self) -> str:
        fields = {
            "lemma": self.fit.lemma,
            "senses": [sense.label for sense in self.fit.senses],
            "usages": [
                serialization.to_dict(usage) | {"sense": usage.sense} for usage in self.usages
            ],
        }
        return json.dumps(fields, ensure_ascii=False)

    def to_html(self) -> str:
        from deltos_core import display

        title = f"{self.fit.lemma} in the text"
        return display.render_page("usages", title, fit=self.fit, usages=self.usages)
