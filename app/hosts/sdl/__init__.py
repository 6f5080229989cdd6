"""The libraries whose windows are SDL's."""
