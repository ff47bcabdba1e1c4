"""Tables that compare losses."""
