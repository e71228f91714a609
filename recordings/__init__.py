"""The Step schema and its file format. Python 3.8+."""
