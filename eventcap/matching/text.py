"""Sentences as the token rows of a frozen BERT: computed once, and read from disk.

FOLDER/index.json   the encoder, pinned, and where each sentence's rows lie
FOLDER/rows.npy     float16
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from eventcap.core.config import Config, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, write_json
from eventcap.core.progress import progress
from eventcap.features.config import HUB, Weights
from eventcap.modeling.batching import sorted_batches

MODEL_FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_TOKENS_A_BATCH = 2048


class TextConfig(Config):
    weights: Weights | None  # hf://OWNER/NAME or a folder; with None, matchers learn their own
    layers: PositiveInt  # how many of the last layers are concatenated

    def missing(self) -> list[str]:
        if self.weights is None or self.weights.startswith(HUB):
            return []
        files = (Path(self.weights).expanduser() / name for name in MODEL_FILES)
        return [f"{path}: no such file of the text encoder" for path in files if not path.is_file()]


class _Index(Config):
    encoder: TextConfig
    width: int | None
    places: dict[str, list[int]]


class Texts(Mapping[str, NDArray[np.float16]]):
    """Each sentence's token rows. Without an encoder, it holds none."""

    def __init__(self, folder: Path) -> None:
        index = validate(_Index, read_json(folder / "index.json"), folder / "index.json")
        self.encoder, self.width, self._places = index.encoder, index.width, index.places
        if index.width:
            self._rows = np.asarray(np.load(folder / "rows.npy", mmap_mode="r"))

    def __getitem__(self, sentence: str) -> NDArray[np.float16]:
        return self._rows[slice(*self._places[sentence])]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def write_texts(folder: Path, sentences: Iterable[str], config: TextConfig) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index = _Index(encoder=config, width=None, places={})
    if config.weights:
        index = _encode(folder / "rows.npy", sorted(set(sentences)), config)
    write_json(folder / "index.json", index.model_dump(), indent=None)


def _encode(path: Path, sentences: list[str], config: TextConfig) -> _Index:
    import torch  # a run without an encoder need not wait for it

    from eventcap.modeling.layers import Padded

    model, tokenizer, pinned = _load(config)
    tokens = [np.array(encoding.ids) for encoding in tokenizer.encode_batch(sentences)]
    edges, width = np.cumsum([0, *map(len, tokens)]), config.layers * model.config.hidden_size
    batches = list(sorted_batches(np.diff(edges), _TOKENS_A_BATCH))
    header = {"descr": "<f2", "fortran_order": False, "shape": (int(edges[-1]), width)}
    with path.open("wb") as file:  # not mapped, where a full disk would be a fatal signal
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        for batch in progress(batches, "encoding text"):
            ids, mask = Padded.of([tokens[index] for index in batch]).to(model.device)
            with torch.inference_mode():
                layers = model(ids, attention_mask=mask, output_hidden_states=True).hidden_states
            encoded = torch.cat(layers[-config.layers :], dim=-1).half().cpu().numpy()
            for index, padded in zip(batch, encoded, strict=True):
                file.seek(start + edges[index] * padded[0].nbytes)
                file.write(padded[: len(tokens[index])].data)
    places = {sentence: edges[i : i + 2].tolist() for i, sentence in enumerate(sentences)}
    return _Index(encoder=pinned, width=width, places=places)


def _load(config: TextConfig) -> tuple[Any, Any, TextConfig]:
    import transformers

    from eventcap.core.device import default_device, resolve_precision
    from eventcap.features.pretrained import load_pretrained, loading
    from eventcap.features.weights import hub_folder

    if missing := config.missing():
        raise EventcapError(missing[0])
    weights = str(config.weights)
    folder, device = Path(weights).expanduser(), default_device()
    if weights.startswith(HUB):
        folder, weights = hub_folder(weights, MODEL_FILES)
    dtype = resolve_precision("auto", device)
    model = load_pretrained(transformers.AutoModel, folder, dtype, unused="pooler")
    if config.layers > model.config.num_hidden_layers:
        raise EventcapError(f"{config.weights}: has fewer than {config.layers} layers")
    with loading(file := folder / "tokenizer.json"):
        tokenizer = transformers.TokenizersBackend(tokenizer_file=str(file)).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(model.config.max_position_embeddings, 512))
    return model.to(device).eval(), tokenizer, config.model_copy(update={"weights": weights})
