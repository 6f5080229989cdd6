"""Each pane joins a widget to the view: it picks what is shown, and acts on the pointer."""
