"""`archeval check --deep`: whether a challenge ranks designs well."""
