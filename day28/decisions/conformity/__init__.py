"""Whether a product meets its standard and the site's own limits."""
