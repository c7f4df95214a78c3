"""Training the joint tagger and dependency parser."""
