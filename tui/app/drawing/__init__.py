"""Pictures made of characters. Each is a function of some data and a canvas."""
