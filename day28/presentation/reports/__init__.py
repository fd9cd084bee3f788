"""Report files: pages that open offline, and workbooks."""
