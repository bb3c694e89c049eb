"""Giving each sentence of a paragraph a span, with no timestamp to go by."""

from collections.abc import Sequence

import numpy as np

from eventcap.data.store import Footage
from eventcap.data.video import Event
from eventcap.matching.coot import Matcher, TokenRows
from eventcap.segments import Spans


def pair(
    matcher: Matcher,
    footage: Footage,
    proposals: Spans,
    paragraphs: Sequence[Sequence[str]],
    texts: TokenRows,
) -> list[tuple[Event, ...]]:
    """Each sentence of each paragraph about a video, with the proposal that is most like it.
    Of proposals that cover the same rows, the first stands for all."""
    view = matcher.inputs.view(footage)
    places = [view.place(span)[0] for span in proposals.tolist()]
    spans = proposals[np.sort(np.unique(places, axis=0, return_index=True)[1])]
    clips = matcher.videos.embed([matcher.video(footage, spans)]).parts
    sentences = matcher.paragraphs.embed(matcher.paragraph(p, texts) for p in paragraphs).parts
    chosen = iter(spans[(sentences @ clips.T).argmax(dim=1).numpy()].tolist())
    return [
        tuple(
            Event(start, end, sentence) for sentence, (start, end) in zip(p, chosen, strict=False)
        )
        for p in paragraphs
    ]
