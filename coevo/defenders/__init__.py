"""What a defender is, and every way to reach one: run, export, model, endpoint, function."""
