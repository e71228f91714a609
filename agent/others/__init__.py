"""Other people's agents: a class, a Hugging Face model, or a server."""
