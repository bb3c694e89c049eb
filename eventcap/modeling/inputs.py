"""What a model reads, and how stored rows become its input.

An input is an expression over stream names: `+` sums and `;` concatenates, so the papers'
[V; Sm] is `rgb+flow;sm`. `sm` is the semantic descriptor and `speech` the timed text.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from safetensors.numpy import load_file, save_file

from eventcap.core.config import Config, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, write_json
from eventcap.data.store import SPEECH, FeatureStore, Footage, Rows, Source
from eventcap.data.text import START, Vocabulary
from eventcap.segments import span_rows
from eventcap.semantics.descriptor import SM, Codebook, Descriptor

Expression = Annotated[str, Field(pattern=r"^[\w-]+([+;][\w-]+)*$")]


def terms(expression: str) -> list[list[str]]:
    return [part.split("+") for part in expression.split(";")]


def stream_names(expressions: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(n for e in expressions for term in terms(e) for n in term))


class StreamSpec(Config):
    family: str
    width: int
    stride: float  # the median over the training videos


class InputsSpec(Config):
    expressions: list[Expression]
    streams: dict[str, StreamSpec]  # the stored streams that the expressions need
    codebook_stream: str | None
    speech_words: list[str]


class Inputs:
    """A model's inputs, with all that was fitted on train to make them."""

    def __init__(self, spec: InputsSpec, arrays: dict[str, Rows]) -> None:
        self.spec, self.arrays = spec, arrays
        self.expressions = spec.expressions
        self.speech = Vocabulary(spec.speech_words)
        self.descriptor = None
        if spec.codebook_stream:
            codebook = Codebook(spec.codebook_stream, arrays["sm.centres"])
            self.descriptor = Descriptor(codebook, arrays["sm.vectors"])
        self.widths = [self._width(expression) for expression in self.expressions]

    @classmethod
    def fit(
        cls,
        expressions: Sequence[str],
        store: FeatureStore,
        train: Sequence[Footage],
        descriptor: Descriptor | None = None,
    ) -> "Inputs":
        names, arrays, codebook_stream = stream_names(expressions), {}, None
        if SM in names and descriptor:
            codebook_stream = names[names.index(SM)] = descriptor.codebook.stream
            arrays = {"sm.centres": descriptor.codebook.centres, "sm.vectors": descriptor.vectors}
        streams = {}
        for name in (name for name in names if name != SPEECH):
            stream = store.stream(name)
            stride = float(np.median([footage.tracks[name].stride for footage in train]))
            source = stream.source
            streams[name] = StreamSpec(family=source.family, width=source.width, stride=stride)
            if moments := stream.normalization:
                arrays[f"{name}.mean"], arrays[f"{name}.std"] = moments
        spoken = [cue.sentence for footage in train for cue in footage.speech if SPEECH in names]
        if SPEECH in names and not spoken:
            raise EventcapError(f"{store.root}: no training video has speech")
        spec = InputsSpec(
            expressions=list(expressions),
            streams=streams,
            codebook_stream=codebook_stream,
            speech_words=Vocabulary.fit(spoken).words,
        )
        return cls(spec, arrays)

    def save(self, folder: Path) -> None:
        write_json(folder / "inputs.json", self.spec.model_dump())
        save_file(self.arrays, folder / "inputs.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Inputs":
        spec = validate(InputsSpec, read_json(folder / "inputs.json"), folder / "inputs.json")
        return cls(spec, load_file(folder / "inputs.safetensors"))

    def require(self, name: str, source: Source, where: object) -> None:
        """Refuse rows that something else made: the model would give nonsense, silently."""
        known = self.spec.streams[name]
        if (source.family, source.width) != (known.family, known.width):
            raise EventcapError(
                f"{where}: {name} is {source.family} ({source.width} wide), but the model was "
                f"trained on {known.family} ({known.width} wide)"
            )

    def stored(self, name: str) -> str:
        """The stored stream whose rows `name` follows."""
        return self.spec.codebook_stream or name if name == SM else name

    def clock(self, index: int) -> str:
        """The stored stream that times an input's rows: the first one in its expression."""
        return self.stored(terms(self.expressions[index])[0][0])

    def view(self, footage: Footage) -> "View":
        return View(self, footage)

    def _width(self, expression: str) -> int:
        if expression == SPEECH:
            return len(self.speech)
        widths = {name: stream.width for name, stream in self.spec.streams.items()}
        if self.descriptor:
            widths[SM] = self.descriptor.vectors.shape[1]
        for term in terms(expression):
            if len({widths[name] for name in term}) > 1:
                found = " and ".join(str(widths[name]) for name in term)
                raise EventcapError(f"{'+'.join(term)}: cannot sum streams {found} wide")
        return sum(widths[term[0]] for term in terms(expression))


class View:
    """One video's inputs. Rows stay on disk until a span of them is asked for."""

    def __init__(self, inputs: Inputs, footage: Footage) -> None:
        self.inputs, self.footage = inputs, footage
        if inputs.descriptor:
            codebook = inputs.descriptor.codebook
            self._words = codebook.words(footage.tracks[codebook.stream].rows)

    def stride(self, index: int = 0) -> float:
        return self.footage.tracks[self.inputs.clock(index)].stride

    def length(self, index: int = 0) -> int:
        return len(self.footage.tracks[self.inputs.clock(index)].rows)

    def place(self, span: Sequence[float] | None = None) -> tuple[tuple[int, ...], ...]:
        """What a span covers of each input. Spans with the same place look the same to a model."""
        start, end = (0, self.footage.duration) if span is None else span
        places = []
        for index, expression in enumerate(self.inputs.expressions):
            if expression == SPEECH:
                cues = enumerate(self.footage.speech)
                places.append(tuple(i for i, cue in cues if cue.start < end and cue.end > start))
            else:
                count = self.length(index)
                rows = span_rows(start, end, self.footage.duration, count)
                places.append((0, count) if span is None else (rows.start, rows.stop))
        return tuple(places)

    def cut(self, span: Sequence[float] | None = None) -> list[NDArray[Any]]:
        """Each input within a span, or whole: float32 rows, or token ids for speech."""
        return [self._input(index, place) for index, place in enumerate(self.place(span))]

    def _input(self, index: int, place: tuple[int, ...]) -> NDArray[Any]:
        expression = self.inputs.expressions[index]
        if expression == SPEECH:
            said = " ".join(self.footage.speech[cue].sentence for cue in place)
            return np.array([START, *self.inputs.speech.encode(said)])  # never empty
        times = (np.arange(*place) + 0.5) * self.stride(index)
        sums = [sum(self._rows(name, times) for name in term) for term in terms(expression)]
        return np.concatenate(sums, axis=1)

    def _rows(self, name: str, times: NDArray[np.float64]) -> Rows:
        track = self.footage.tracks[self.inputs.stored(name)]
        at = np.minimum((times / track.stride).astype(np.intp), len(track.rows) - 1)
        if name == SM and self.inputs.descriptor:
            return self.inputs.descriptor.vectors[self._words[at]]
        rows = track.rows[at]
        if f"{name}.mean" in self.inputs.arrays:
            rows -= self.inputs.arrays[f"{name}.mean"]
            rows /= self.inputs.arrays[f"{name}.std"]
        return rows
