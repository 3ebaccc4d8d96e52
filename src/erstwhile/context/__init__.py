"""What is put in front of an agent's turn, and whether it was used."""
