"""Which of several competing records holds, and when. Ranking may order records; only this package labels them."""
