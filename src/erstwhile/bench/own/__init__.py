"""An exam on one's own history: drafting, sealing, preregistration and refitting."""
