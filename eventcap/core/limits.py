"""The largest inputs that are read. docs/data.md lists them."""

MAX_JSON_BYTES = 2**30  # 1,000 captions for each ActivityNet validation video take 0.6 GB
MAX_TEXT_BYTES = 2**27
MAX_SUBTITLE_BYTES = 2**24
MAX_YAML_BYTES = 2**18  # params.yaml takes 20 kB
MAX_YAML_DEPTH = 50
MAX_YAML_VALUES = 100_000  # with each alias written out

MAX_EVENTS = 10_000
MAX_SENTENCE_CHARACTERS = 10_000
MAX_TIME = 1e9  # of a span's ends, which may lie outside the video

MAX_SECONDS = 24 * 3600
MAX_PIXELS = 8192 * 8192
