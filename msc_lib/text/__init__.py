"""Notes as arrays, tokens and sentences with offsets, and the patient split."""
