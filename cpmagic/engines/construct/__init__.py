"""`construct`: squares made by formula."""
