from dataclasses import replace

from lxml import html

from deltos.cli import tables
from deltos_core.display import curves


def test_fit_html_and_table_mark_empty_period(fit):
    plot = html.fromstring(fit.to_html()).xpath("//svg")[0]

    def get_x_ranges(query):
        points = [
            [float(point.split(",")[0]) for point in line.split()] for line in plot.xpath(query)
        ]
        return [(min(xs), max(xs)) for xs in points]

    first, second, _, fourth = (curves.get_x(period, 4) for period in range(4))
    assert get_x_ranges("polyline[@class='doubtful']/@points") == [(second, fourth)]
    solid = [(first, second), (fourth - 6, fourth + 6)]
    assert get_x_ranges("polyline[not(@class)]/@points") == get_x_ranges("polygon/@points") == solid
    guessed = [line for line in tables.format_senses(fit).splitlines() if line.endswith("a guess")]
    assert [line.split()[:3] for line in guessed] == [["period", "3", "0"]]


def test_fit_html_and_table_omit_blank_quotations(fit):
    blank = replace(fit.senses[0].passages[0], text="… _ _ _ …")
    stored = replace(fit, senses=[replace(sense, passages=[blank]) for sense in fit.senses])
    assert "_ _" not in stored.to_html() + tables.format_senses(stored)


def test_fit_html_escapes_user_text(fit):
    payload = '"><script>alert(1)</script>'
    genres = [replace(fit.genres[0], name=payload), fit.genres[1]]
    page = html.fromstring(replace(fit, lemma=payload, genres=genres, warnings=[payload]).to_html())
    assert not page.xpath("//script | //*[@src] | //*[@href]")
    assert payload in page.xpath("//figcaption/text()")
