"""Every setting, the edits that keep them consistent, the study file and the reveal ledger."""
