"""Vocabularies, from the World Color Survey or from a user's table."""
