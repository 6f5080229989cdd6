"""Recording, GPU timing and file formats. Knows no UI, and is not a public interface."""
