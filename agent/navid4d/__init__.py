"""NaVid-4D: an RGB-D video and an instruction in, a chunk of action tokens out."""
