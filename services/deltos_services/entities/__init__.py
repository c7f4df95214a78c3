"""Recognition of the names of persons, places and peoples, in annotated sentences."""
