"""Put ImGui's draw data on the screen, and leave the game's state as it was."""
