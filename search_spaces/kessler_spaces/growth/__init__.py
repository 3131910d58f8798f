"""Growing rules: terms from the values met, proposals of rules, and a search that keeps those that pay.

Nothing here knows how rules are scored. A task supplies that as a `search.Judge`.
"""
