"""A live page about studies' folders. It only reads them, takes no lock, and runs none of their code."""
