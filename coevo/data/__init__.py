"""Users' files as rows, and their texts made to fit a prompt."""
