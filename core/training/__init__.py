"""The improver's weights, and how whole searches train them."""
