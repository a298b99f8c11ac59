"""What could be typed next in a scenario file, even one that does not parse."""
