"""The ways in which verification can fail without a verdict."""


class SetupError(Exception):
    """This machine cannot run Lean safely as it is. The message names the cause and the fix."""


class InfrastructureError(Exception):
    """A process of leanevo failed. The request is retried and never counted against an agent."""


class InvalidTaskError(Exception):
    """A task's own context or statement does not elaborate."""


class TrustError(Exception):
    """A trusted file or setting changed, so scoring must stop."""


class ProjectError(Exception):
    """A Lake project cannot be used as it is. The message names the fix."""
