"""The command line, the server and the page."""
