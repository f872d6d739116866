"""The models that the server holds, and judging clips with them."""
