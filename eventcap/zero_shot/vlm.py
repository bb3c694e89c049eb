"""A SmolVLM model that says one sentence about a few frames.

It is fed as its processor does with image splitting off: each frame squashed to one square tile.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from eventcap.core.device import default_device, resolve_precision
from eventcap.core.errors import EventcapError
from eventcap.features.decoding import Picture
from eventcap.features.pretrained import load_pretrained, loading
from eventcap.features.vision_tower import speed_up
from eventcap.features.windows import Framing
from eventcap.zero_shot.config import ZeroShotConfig

_IMAGE, _BORDER, _END = "<image>", "<fake_token_around_image>", "<end_of_utterance>"


class Vlm:
    def __init__(self, config: ZeroShotConfig) -> None:
        self._config, self._device = config, default_device()
        dtype = resolve_precision(config.precision, self._device)
        self._model, self._tokenizer = _load(config.vlm, dtype)
        self._model.to(self._device)
        if dtype == torch.bfloat16 and self._device.type == "cpu":
            speed_up(self._model.model.vision_model)
        side = self._model.config.vision_config.image_size
        self.framing = Framing(None, side, interpolation="LANCZOS")
        tile = f"{_BORDER}<global-img>{_IMAGE * self._model.model.image_seq_len}{_BORDER}"
        chat = f"<|im_start|>User:{tile * config.frames}{config.prompt}{_END}\nAssistant:"
        tokens = self._tokenizer(chat, add_special_tokens=False).input_ids
        self.prompt = torch.tensor(tokens, device=self._device)

    @torch.inference_mode()
    def see(self, picture: Picture) -> Tensor:
        """The embedded tokens of one picture that `framing` made."""
        pixels = torch.from_numpy(np.ascontiguousarray(picture)).to(self._device)
        pixels = (pixels.permute(0, 3, 1, 2) / 127.5 - 1).to(self._model.dtype)
        patches = self._model.model.vision_model(pixels).last_hidden_state
        return self._model.model.connector(patches)[0]

    @torch.inference_mode()
    def say(self, events: Sequence[Sequence[Tensor]]) -> list[str]:
        """A sentence for each event's seen frames. Prompts are equally long: none is padded."""
        tokens = self.prompt.expand(len(events), -1)
        embedded = self._model.get_input_embeddings()(tokens)
        seen = torch.cat([frame for frames in events for frame in frames])
        embedded[tokens == self._model.config.image_token_id] = seen
        answers = self._model.generate(
            inputs_embeds=embedded,
            attention_mask=torch.ones_like(tokens),
            do_sample=False,
            use_cache=True,
            min_new_tokens=3,
            max_new_tokens=self._config.max_tokens,
        )
        texts = self._tokenizer.batch_decode(answers, skip_special_tokens=True)
        return [first_sentence(text) for text in texts]


def first_sentence(text: str) -> str:
    """One whole sentence. An answer that ran out of tokens loses its unfinished clause."""
    text = " ".join(text.split())
    if ending := re.search(r"(?<![A-Z])(?<!\b[A-Z][a-z])(?<!\bvs)[.!?][\"']?(?= |$)", text):
        return text[: ending.end()]
    return text.rsplit(", ", 1)[0].rstrip(" ,;:.") + "."


def _load(name: str, dtype: torch.dtype) -> tuple[Any, Any]:
    with loading(name):
        kind = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
        if kind not in ("smolvlm", "idefics3"):
            raise EventcapError(f"{name}: a {kind} model; use a SmolVLM")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    return load_pretrained(transformers.AutoModelForImageTextToText, name, dtype), tokenizer
