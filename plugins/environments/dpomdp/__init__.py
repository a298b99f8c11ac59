"""The .dpomdp format of the MADP Toolbox, and its dialects."""
