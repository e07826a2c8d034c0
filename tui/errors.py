"""The errors whose messages are written for the user, grouped by their exit code."""

from ..core.errors import CapReachedError, InputError, ServiceError
from ..sessions.errors import STORAGE_ERRORS, SessionError
from ..trusted_lean.errors import (
    InfrastructureError,
    InvalidTaskError,
    ProjectError,
    SetupError,
    TrustError,
)

INPUT_ERRORS = (InputError, SessionError, InvalidTaskError, ProjectError)
RUNTIME_ERRORS = (CapReachedError, InfrastructureError, ServiceError, SetupError, TrustError)
EXPECTED_ERRORS = (*INPUT_ERRORS, *RUNTIME_ERRORS, *STORAGE_ERRORS)
