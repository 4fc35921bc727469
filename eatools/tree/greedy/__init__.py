"""The general search for the two entropy rules, by scans that bound many pairs at once."""
