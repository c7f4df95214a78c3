"""Conversion between snippets, fit configs and fits and the gRPC messages, by matching field names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from deltos_core import serialization
from deltos_core.errors import InputError
from deltos_core.grpc_codec.fields import message_to_dict
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets
from deltos_protos.v1 import senses_pb2 as pb


def encode_snippets(snippets: Snippets) -> pb.Snippets:
    genre_indices: dict[str, int] = {}
    genres = [genre_indices.setdefault(genre, len(genre_indices)) for genre in snippets.genres]
    return pb.Snippets(
        lemma=snippets.lemma,
        words=snippets.words,
        window=snippets.window,
        contexts=snippets.contexts,
        times=snippets.times,
        genre_names=genre_indices,
        genres=genres,
        epoch=snippets.epoch,
    )


def decode_snippets(message: pb.Snippets) -> Snippets:
    names = list(message.genre_names)
    if max(message.genres, default=-1) >= len(names):
        raise InputError("a snippet's genre is not an index into genre_names: add its name")
    return Snippets(
        message.lemma,
        list(message.words),
        message.window,
        list(message.contexts),
        list(message.times),
        [names[genre] for genre in message.genres],
        message.epoch if message.HasField("epoch") else None,
    )


def encode_settings(config: FitConfig) -> pb.SenseSettings:
    return pb.SenseSettings(**vars(config))


def decode_settings(message: pb.SenseSettings) -> FitConfig:
    return FitConfig(**{field.name: value for field, value in message.ListFields()})


def encode_fit(fit: SenseFit) -> pb.SenseFit:
    """Encode `fit` without `snippets` and `models`, which are separate fields of the response."""
    fields = serialization.to_dict(replace(fit, snippets=[]))
    del fields["snippets"], fields["models"]
    return pb.SenseFit(**fields)


def decode_fit(message: pb.SenseFit) -> SenseFit:
    try:
        return serialization.from_dict(SenseFit, message_to_dict(message))
    except ValueError:
        raise InputError("the fit lacks required fields: send the complete SenseFit") from None


def flatten_rows(rows: Iterable[Sequence[float]]) -> list[float]:
    return [value for row in rows for value in row]


def split_rows(values: Iterable[float], width: int) -> list[list[float]]:
    return [list(row) for row in zip(*[iter(values)] * width, strict=True)]
