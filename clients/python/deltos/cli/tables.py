"""Format results as plain-text tables for a terminal."""

import re
from collections.abc import Sequence

import deltos
from deltos_core.documentary import format_year_range
from deltos_core.senses.fit import Curve

_MAX_SALIENT_WORDS = 6
_MAX_TYPICAL_WORDS = 10
_MAX_PASSAGES = 2
_MIN_PLACE_PROBABILITY = 0.0005  # A lower one would print as 0.0%.


def format_table(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
    )


def format_restoration(restoration: deltos.Restoration) -> str:
    sections = [restoration.restored.strip()]
    for gap_number, gap in enumerate(restoration.gaps, 1):
        rows = [
            (_format_percent(candidate.probability), candidate.words, note)
            for candidates, note in ((gap.candidates, ""), (gap.readings, "your reading"))
            for candidate in candidates
        ]
        heading = f"Gap {gap_number}, {restoration.text[gap.start : gap.end]} at offset {gap.start}"
        saliency = _format_saliency(restoration.text, gap.saliency)
        sections.append(f"{heading}\n{format_table(rows, '  ')}{saliency}")
    return "\n\n".join(sections)


def format_attribution(attribution: deltos.Attribution) -> str:
    estimate = format_year_range(attribution.date.estimate)
    interval = format_year_range(*attribution.date.interval)
    date = f"Date of the {attribution.kind}: {estimate}, and with 80% probability {interval}"
    places = [
        (_format_percent(place.probability), place.name)
        for place in attribution.places
        if place.probability >= _MIN_PLACE_PROBABILITY
    ]
    places.append(
        (_format_percent(attribution.elsewhere), "a place that the model has not learned")
    )
    sections = [
        date + _format_saliency(attribution.text, attribution.date.saliency),
        f"Place\n{format_table(places, '  ')}"
        + _format_saliency(attribution.text, attribution.place_saliency),
    ]
    if attribution.parallels:
        rows = [
            (
                format_year_range(parallel.not_before, parallel.not_after),
                parallel.place or "",
                parallel.url,
            )
            for parallel in attribution.parallels
        ]
        sections.append(f"Nearest dated parallels\n{format_table(rows, '  ')}")
    return "\n\n".join(sections)


def format_senses(fit: deltos.SenseFit) -> str:
    genre_shares, diagnostics = fit.genre_shares(), fit.diagnostics
    use_count = sum(period.snippets for period in fit.periods)
    sections = [
        f"{fit.lemma}: {use_count} uses. R-hat {diagnostics.r_hat:.2f}, "
        f"at least {diagnostics.effective_samples:.0f} effective samples"
    ]
    for index, sense in enumerate(fit.senses):
        genre = f", likeliest in {fit.likeliest_genre(index)}" if len(genre_shares) > 1 else ""
        passages = [passage for passage in sense.passages if not passage.is_blank]
        lines = [
            f"Sense {index + 1}: {sense.share:.0%} of uses{genre}",
            ", ".join(word.lemma for word in sense.words[:_MAX_TYPICAL_WORDS]) or sense.label,
            *(
                f"{passage.text} ({passage.citation or passage.id})"
                for passage in passages[:_MAX_PASSAGES]
            ),
        ]
        sections.append("\n  ".join(lines))
    heading = ["uses", *(f"sense {index + 1}" for index in range(len(fit.senses)))]
    rows = [
        (
            period.label,
            str(period.snippets),
            *(_format_share_interval(sense.overall, period_index) for sense in fit.senses),
            "" if period.snippets else "a guess",
        )
        for period_index, period in enumerate(fit.periods)
    ]
    sections.append(
        f"Shares in %, with 90% bands\n{format_table([('', *heading, ''), *rows], '  ')}"
    )
    if len(genre_shares) > 1:
        rows = [
            (
                name,
                str(sum(fit.genres[fit.get_genre_index(name)].snippets)),
                *(f"{100 * share:3.0f}" for share in row),
                f"sense {fit.most_unusual_sense(name) + 1}",
            )
            for name, row in genre_shares.items()
        ]
        sections.append(f"By genre\n{format_table([('', *heading, 'most unusual'), *rows], '  ')}")
        pairs = "; ".join(f"{first} and {second}" for first, second, _ in fit.alike_genres()[:3])
        sections.append(f"Most alike: {pairs}")
    return "\n\n".join(sections)


def format_usages(fit: deltos.SenseFit, usages: Sequence[deltos.Usage]) -> str:
    rows = [
        (
            _format_percent(max(usage.probabilities)),
            f"{usage.sense + 1}. {fit.senses[usage.sense].label}",
            usage.context,
        )
        for usage in usages
    ]
    return format_table([("", "sense", "passage"), *rows])


def _format_share_interval(curve: Curve, period_index: int) -> str:
    mean, low, high = (100 * shares[period_index] for shares in (curve.mean, curve.low, curve.high))
    return f"{mean:3.0f} ({low:.0f}-{high:.0f})"


def _format_percent(probability: float) -> str:
    return f"{probability:6.1%}"


def _format_saliency(text: str, saliency: deltos.Saliency | None) -> str:
    if saliency is None:
        return ""
    top_words = sorted(saliency.words, key=lambda word: -word.weight)[:_MAX_SALIENT_WORDS]
    words = (
        re.sub(r"[\s\d|-]", "", text[word.start : word.end])
        for word in top_words
        if word.weight > 0
    )
    return f"\n  Because of: {', '.join(words)}"
