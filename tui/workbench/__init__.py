"""The Textual app. It reads the store and sends commands; the engine is another process."""

import os

# Textual reads this on import. A key press takes up to three frames to appear in full, and at the
# default of 60 frames a second, waiting for them takes longer than rendering them.
os.environ.setdefault("TEXTUAL_FPS", "500")
