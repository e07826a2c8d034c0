"""The main screen: polls the store, and shows one view between the header and the footer."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen

from ...core.reports.snapshot import Snapshot
from .footer import Footer
from .header import Header
from .messages import ShowView
from .selection import Selection
from .views import VIEWS
from .views.view import View

_POLL_INTERVAL_SECONDS = 0.1
_PRELOAD_DELAY_SECONDS = 0.3
PALETTE_ACTIONS = (
    ("toggle_pause", "Pause or resume", "Suspend the branch immediately, or continue it"),
    ("advance", "Advance one generation", "Run to the end of the next generation, then pause"),
    ("stop", "Stop the engine", "Everything finished is kept"),
    ("edit_budget", "Change the budget", "Generations, heartbeats, tokens and dollars"),
    ("fork", "Fork from the selected agent", "A new branch with its own archive and benchmark"),
    ("step", "Step through an attempt", "Of the selected agent, recorded or live"),
    ("edit", "Edit the selected agent", "In $EDITOR, tested at every save"),
    ("next_branch", "Next branch", "Show another branch of this session"),
    ("new_session", "New session", "Start another experiment"),
    ("help", "Help", "The keys, and what the numbers mean"),
)
"""The app's action, the title and the description of each entry of the command palette."""


class MainScreen(Screen[None]):
    """The bindings are here and not on the app, so that they are inactive under other screens."""

    AUTO_FOCUS = None
    BINDINGS = [
        Binding("space", "app.toggle_pause", "Pause/run"),
        Binding("f", "app.fork", "Fork"),
        Binding("s", "app.step", "Step"),
        Binding("e", "app.edit", "Edit"),
        Binding("question_mark", "app.help", "Help"),
        Binding("q", "app.quit", "Quit"),
        Binding("n", "app.advance", "Advance", show=False),
        Binding("x", "app.stop", "Stop", show=False),
        Binding("dollar_sign", "app.edit_budget", "Budget", show=False),
        Binding("b", "app.next_branch", "Branch", show=False),
        *(
            Binding(str(index + 1), f"show_view({index})", view.title, show=False)
            for index, view in enumerate(VIEWS)
        ),
    ]

    class Started(Message):
        """The first view is shown."""

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__()
        self._snapshot = snapshot
        self._selection = selection
        self._views: dict[int, View] = {}
        self._view_index = 0

    def compose(self) -> ComposeResult:
        yield Header([view.title for view in VIEWS])
        yield Container(id="views")
        yield Footer()

    async def on_mount(self) -> None:
        await self.action_show_view(0)
        self.set_interval(_POLL_INTERVAL_SECONDS, self.poll_store)
        self.set_timer(_PRELOAD_DELAY_SECONDS, self._preload_views)
        self.app.post_message(self.Started())

    def poll_store(self) -> None:
        """Redraw if the store has changed, unless another screen is on top."""
        if self.app.screen is self and self._snapshot.refresh_from_store():
            self._show_snapshot()

    async def replace_snapshot(self, snapshot: Snapshot, selection: Selection) -> None:
        """Rebuild the views. For another branch of the same session, the same view stays shown."""
        is_same_session = snapshot.session.directory == self._snapshot.session.directory
        self._snapshot, self._selection, self._views = snapshot, selection, {}
        await self.query_one("#views").remove_children()
        await self.action_show_view(self._view_index if is_same_session else 0)

    def _show_snapshot(self) -> None:
        self.query_one(Header).show_status(self._snapshot, self._view_index)
        view = self._views.get(self._view_index)
        if view and view.is_mounted:
            view.show_snapshot()

    async def _mount_view(self, index: int) -> None:
        if index not in self._views:
            view = VIEWS[index].load_class()(self._snapshot, self._selection)
            view.display = False
            self._views[index] = view
            await self.query_one("#views").mount(view)

    async def _preload_views(self) -> None:
        """Mount every view after the first frame, so that switching to one is quick."""
        for index in range(len(VIEWS)):
            await self._mount_view(index)

    async def action_show_view(self, index: int) -> None:
        with self.app.batch_update():
            await self._mount_view(index)
            self._view_index = index
            for view_index, view in self._views.items():
                view.display = view_index == index
            self._show_snapshot()
            self._views[index].focus_default_panel()

    @on(ShowView)
    async def _show_requested_view(self, message: ShowView) -> None:
        titles = [view.title for view in VIEWS]
        await self.action_show_view(titles.index(message.title))
