"""Imports litellm on first use, with its import-time side effects disabled."""

import logging
import os
import warnings
from functools import cache
from typing import Any

lazy import litellm


@cache
def load_litellm() -> Any:
    """The import takes seconds, and must follow the two environment variables that it reads."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or it downloads a price list.
    os.environ["LITELLM_MODE"] = "PRODUCTION"  # Or it loads a `.env` from any parent directory.
    # pydantic warns about litellm's own type definitions, each time that a provider is loaded.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"pydantic\.")
    litellm.suppress_debug_info = True  # Resolves the lazy import.
    logging.getLogger("LiteLLM").disabled = True
    return litellm
