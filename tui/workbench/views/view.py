"""The base class of the views."""

from textual.containers import Container

from ....core.reports.snapshot import Snapshot
from ..selection import Selection


class View(Container):
    """Shows a snapshot, and reads and sets the selection. For more, it posts one of `messages`.

    A view is rebuilt when another session or branch is opened.
    """

    DEFAULT_FOCUS = "Rows"
    """The selector of the panel that gets the focus when the view is shown."""

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__()
        self.snapshot = snapshot
        self.selection = selection

    def show_snapshot(self) -> None:
        """Called when the view is shown, and on every change to the store while it is visible."""
        raise NotImplementedError

    def focus_default_panel(self) -> None:
        self.screen.set_focus(self.query(self.DEFAULT_FOCUS).first(), scroll_visible=False)
