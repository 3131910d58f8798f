"""The built-in study files. Copy one to start your own."""
