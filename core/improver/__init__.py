"""The improver's weights, and the objectives that train them."""
