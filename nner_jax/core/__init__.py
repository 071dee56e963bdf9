"""Documents, entities, and the rules about them that every other layer shares."""
