"""The way from text to stored records and what is derived from them."""
