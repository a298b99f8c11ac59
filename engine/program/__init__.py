"""From a plain scenario to one generated module, and from that to machine code."""
