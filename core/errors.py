"""Errors whose message is written for the user."""


class InputError(Exception):
    """A setting, path or name is invalid. The message is one line: the cause, then the fix."""


class CapReachedError(Exception):
    """The next reservation would exceed a cap. The session can resume once the cap is raised."""


class ServiceError(Exception):
    """A model service, a cluster or the engine failed. It is not counted against any agent."""
