"""What the hosts of all libraries on SDL 2 share."""
