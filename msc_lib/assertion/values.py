"""The five assertions. In arrays an assertion is its index in `ASSERTIONS`."""

ASSERTIONS = ("present", "absent", "possible", "hypothetical", "family")
PRESENT, ABSENT, POSSIBLE, HYPOTHETICAL, FAMILY = range(len(ASSERTIONS))
