"""What is still to do: intentions, priorities, working state and the handover."""
