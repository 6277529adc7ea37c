"""Whether each problem is present, absent, possible, hypothetical or a relative's."""
