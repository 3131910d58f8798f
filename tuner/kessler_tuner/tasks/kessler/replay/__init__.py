"""`replay`: one game in kesslergame, as a page that explains each decision and each death."""
