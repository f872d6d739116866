"""What runs for every frame: `sketch`, `moments`, `network`, `alignment` and `decision`, joined by `detector`."""
