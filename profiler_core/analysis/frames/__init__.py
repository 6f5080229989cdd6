"""A capture's frames as columns, and how evenly they came."""
