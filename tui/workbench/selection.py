"""The selected agent, which all views share."""

from ...core.reports.snapshot import Snapshot


class Selection:
    """It follows the champion until the user selects a node."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._node_key = ""
        self._agent_id = ""

    @property
    def agent_id(self) -> str:
        """The selected node's agent, or the champion if that node has no workspace."""
        return self._agent_id or self._snapshot.champion_id or self._snapshot.root_id

    @property
    def node_key(self) -> str:
        """The key of the selected node of the lineage, which can be a rejected draft."""
        return self._node_key or self.agent_id

    def select_node(self, node_key: str, agent_id: str) -> None:
        self._node_key, self._agent_id = node_key, agent_id

    def select_agent(self, agent_id: str) -> None:
        self.select_node(agent_id, agent_id)
