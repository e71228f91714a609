class NavLensError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
