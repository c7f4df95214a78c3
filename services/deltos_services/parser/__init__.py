"""The joint tagger and dependency parser."""
