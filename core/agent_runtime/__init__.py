"""The code that runs inside an agent's sandbox. It uses only the standard library.

Nothing here is trusted: an agent can change all of it, and the engine checks every request.
"""
