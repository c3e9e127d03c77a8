"""Where phases run: in the flow's own process, or in workers on one machine or several."""
