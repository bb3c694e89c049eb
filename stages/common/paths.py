"""Where stages read and write. dvc.yaml names the same places."""

from pathlib import Path

DATA = Path("data")
CHECKED = DATA / "checked.txt"

VIDEOS = Path("data/prepared/videos")  # ids and durations alone: train, heldout, val
PARAGRAPHS = Path("data/prepared/paragraphs")  # sentences without times: train, heldout
EVENTS = Path("data/prepared/events")  # timed sentences: train, heldout
REFERENCES = Path("data/prepared/references")  # the validation files, unaltered
WORD_VECTORS = Path("data/prepared/word_vectors.safetensors")

FEATURES = Path("data/features")
PROPOSALS = Path("data/proposals")  # PAPER/MODEL.json, on the validation videos
CAPTIONS = Path("data/captions")  # PAPER/ROW/
RECIPE_CAPTIONS = Path("data/predictions")  # RECIPE/, laid out as a row

MODELS = Path("models")
PARTS = MODELS / "parts"  # STAGE/NAME/, which bundles are put together from
CODEBOOK = PARTS / "codebook.safetensors"
COOCCURRENCE = PARTS / "cooccurrence.safetensors"
GLOVE = PARTS / "glove.safetensors"

REPORTS = Path("reports")
DATA_REPORT = REPORTS / "data.json"
CURVES = REPORTS / "curves"
PREDICTIONS = REPORTS / "predictions"
METRICS = REPORTS / "metrics"
HEADLINES = REPORTS / "headlines"  # the few figures that `dvc metrics diff` lists
DETAILS = REPORTS / "details"  # versioned by DVC, too large for git

# DVC deletes a stage's outputs before it runs, so what survives a kill lives here.
WORK = Path(".work")
CHECKPOINTS = WORK / "checkpoints"  # STAGE/NAME/FINGERPRINT/
