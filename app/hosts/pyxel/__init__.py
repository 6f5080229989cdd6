"""pyxel 2, whose loop, drawing and present are all in Rust."""
