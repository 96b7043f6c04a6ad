"""The game of Komarova, Jameson and Narens, and its optimum."""
