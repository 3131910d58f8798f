"""Taking over the scikit-fuzzy systems of a user's controller: finding, converting and answering them."""
