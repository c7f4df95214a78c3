"""The sense model: a lemma's senses, and their shares by period and genre."""
