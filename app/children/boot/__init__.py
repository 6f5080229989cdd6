"""The folder that goes on a child's PYTHONPATH, so it holds nothing but `sitecustomize`."""
