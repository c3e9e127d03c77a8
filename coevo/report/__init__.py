"""The curve and the HTML report."""
