"""Growing rules by play.

Each stage is a generator: it yields the agents that are to play, and is sent their scores. So a study resumes by
sending it the scores in the journal.
"""
