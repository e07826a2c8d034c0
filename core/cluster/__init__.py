"""Lean workers on other machines, reached through Dask."""

from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.pool import Workers
from ...trusted_lean.process import LaunchConfig
from ...trusted_lean.toolchain import Notify
from ..errors import InputError
lazy from .client import Cluster


async def connect_cluster(
    address: str, launch: LaunchConfig, options: VerifierOptions, notify: Notify
) -> Workers:
    """Raises `InputError` if Dask is not installed, and `ServiceError` if no worker is usable."""
    try:
        connect_to_scheduler = Cluster.connect_to_scheduler  # Resolves the lazy import.
    except ImportError as error:
        raise InputError("--cluster needs Dask. In the clone: pip install '.[cluster]'") from error
    return await connect_to_scheduler(address, launch, options, notify)
