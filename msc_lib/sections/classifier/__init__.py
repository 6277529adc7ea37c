"""What any topic classifier is given, and the default one: linear models of a header and of its context."""
