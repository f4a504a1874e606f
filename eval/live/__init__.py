"""The analysis of a live experiment: from its logs, by way of one row a user, to a report."""
