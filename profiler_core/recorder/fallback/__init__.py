"""The recorder in pure Python, for machines where the C extension was not built."""
