"""Chain-of-Verification for edits and for written answers."""
