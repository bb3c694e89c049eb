"""A model's inputs for rows that come from no store. The tests use them too."""

from collections.abc import Mapping, Sequence

from eventcap.modeling.inputs import Inputs, InputsSpec, StreamSpec


def plain_inputs(
    streams: Mapping[str, tuple[int, float]],
    expressions: Sequence[str] = (),
    speech_words: Sequence[str] = (),
) -> Inputs:
    """`streams` gives each one's width and stride. By default, each is an input of its own."""
    specs = {n: StreamSpec(family=n, width=w, stride=s) for n, (w, s) in streams.items()}
    spec = InputsSpec(
        expressions=list(expressions or streams),
        streams=specs,
        codebook_stream=None,
        speech_words=list(speech_words),
    )
    return Inputs(spec, {})
