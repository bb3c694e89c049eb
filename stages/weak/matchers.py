"""The `matcher` block, which matchers with and without pretraining share."""

from collections.abc import Iterable

from eventcap.core.config import Config
from eventcap.data.store import FeatureStore
from eventcap.data.text import Vocabulary
from eventcap.matching.coot import CootConfig, Matcher, MatcherSpec
from eventcap.matching.learning import Told
from eventcap.matching.losses import MatchingLossConfig
from eventcap.matching.text import Texts
from eventcap.modeling.inputs import Expression, Inputs
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.splits import Split, load_split


class MatcherSettings(Config):
    input: Expression
    model: CootConfig
    loss: MatchingLossConfig
    train: TrainConfig

    def build(
        self, store: FeatureStore, train: list[Told], texts: Texts, captions: Iterable[str] = ()
    ) -> Matcher:
        sentences = [*captions, *(sentence for _, paragraph in train for sentence in paragraph)]
        words = [] if texts.width else Vocabulary.fit(sentences).words
        spec = MatcherSpec(
            model=self.model, encoder=texts.encoder, text_width=texts.width, words=words
        )
        return Matcher(spec, Inputs.fit([self.input], store, [video for video, _ in train]))


def told(split: Split, store: FeatureStore) -> list[Told]:
    return [(store.footage(v), v.paragraph) for v in load_split(paths.PARAGRAPHS, split, store)]
