"""Reading and writing captures. docs/file-format.md describes each format."""
