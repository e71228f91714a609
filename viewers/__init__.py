"""Records in, pictures out. No torch, no Gradio."""
