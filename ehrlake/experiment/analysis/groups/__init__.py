"""Who is measured together: the real groups, and those merged until they can be shown."""
