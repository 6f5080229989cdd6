"""How --children reaches the Python processes that a program starts, and hears from them."""
