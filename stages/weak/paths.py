"""Where the stages of Wu et al. read and write, beside the common places."""

from pathlib import Path

TEACHER_SETS = Path("data/teachers")  # NAME/features, NAME/train_1.json, NAME/heldout_1.json
LESSONS = Path("data/lessons")  # TEACHER.safetensors, on the target's training videos
GATES = Path("data/gates/wu")  # STUDENT.json
TEXT = Path("data/text")  # the token rows of the training sentences
IMAGES = Path("data/images")  # NAME/features.safetensors, NAME/captions.json, NAME/text
EMBEDDINGS = Path("data/embeddings/wu")  # MATCHER.safetensors, of the validation videos
PAIRS = Path("data/pairs")  # NAME/, laid out as the prepared events
