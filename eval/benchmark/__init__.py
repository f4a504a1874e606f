"""What a page of snippets costs, alone and beside the things that it must be cheap against."""
