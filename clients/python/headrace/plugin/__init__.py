"""DALI's framework plug-ins, under the names that they have there."""
