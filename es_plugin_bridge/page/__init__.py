"""The search page, and the route that takes clicks from it and from any other front end."""
