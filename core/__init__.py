"""The engine: tasks, agents, drafters and coevolution."""
